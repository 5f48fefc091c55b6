package gitops

import "regexp"

// SSH has a user's name there. Over HTTP, a name alone is how a token is written.
var withCredentials = regexp.MustCompile(`^(ssh://[^/]*:[^/]*|(https?|oci)://[^/]*)@`)

// HoldsCredentials reports whether a repository's address has a password or a token in it.
func HoldsCredentials(address string) bool { return withCredentials.MatchString(address) }
