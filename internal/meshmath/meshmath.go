// Package meshmath is the arithmetic of Envoy that both builders and rules need.
package meshmath

import "time"

// FullTries is how many tries can each run to their own time-out, backoff aside. A zero duration is no limit.
func FullTries(retries int, timeout, perTry time.Duration) int {
	if timeout <= 0 || perTry <= 0 {
		return retries + 1
	}
	return min(retries+1, int(timeout/perTry))
}

// Ejectable is how many hosts can be out at once. A percent of zero is Envoy's 10.
func Ejectable(hosts, percent int) int {
	if percent == 0 {
		percent = 10
	}
	return hosts * percent / 100
}
