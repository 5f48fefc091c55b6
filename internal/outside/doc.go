// Package outside has the tests that get corbel as a user does. They carry the build tag outside.
package outside
