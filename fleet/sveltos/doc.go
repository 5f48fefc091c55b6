// Package sveltos installs Sveltos on a management cluster, registers clusters with
// it, and says what they get: by their labels in a [Profile], or on an event in an [EventTrigger].
//
// Its objects are applied after an [Install] of the same cluster; with none, Sveltos is taken to be there.
package sveltos
