package driver

import "github.com/corbel-sdk/corbel"

// Render renders the general block that a driver's own stands for.
func Render[B corbel.Block](s *corbel.Scope, general func() (B, error)) error {
	block, err := general()
	if err != nil {
		return err
	}
	return block.Render(s)
}

// Object returns the object of such a block.
func Object[T any, B interface{ Object() (*T, error) }](general func() (B, error)) (*T, error) {
	block, err := general()
	if err != nil {
		return nil, err
	}
	return block.Object()
}

// Objects returns the volume and the claim of such a block.
func Objects[V, C any, B interface{ Objects() (*V, *C, error) }](general func() (B, error)) (*V, *C, error) {
	block, err := general()
	if err != nil {
		return nil, nil, err
	}
	return block.Objects()
}
