// Package gitops says a Helm release in the terms of Flux, Argo CD and Sveltos.
// The exports and the engines' blocks share it, so that they agree.
package gitops

import (
	"errors"
	"fmt"

	"github.com/corbel-sdk/corbel"
)

// repositoryOf returns where an engine can download a release's chart.
func repositoryOf(r corbel.Release) (address string, isOCI bool, err error) {
	switch source := r.Source.(type) {
	case corbel.Repository:
		return string(source), false, nil
	case corbel.OCI:
		return string(source), true, nil
	case nil:
		return "", false, errors.New("its chart's repository is not in the input; add it")
	default:
		return "", false, fmt.Errorf("its chart is at %s, and an engine installs only from a repository; publish it, and use a corbel.Repository or corbel.OCI", source)
	}
}
