// Package grow keeps exported structs free to gain fields.
package grow

// Room is a blank field for a struct that has no slice or map yet. It takes no space, and it
// refuses the two uses that such a field would break later: == and a literal without keys.
type Room [0]func()
