package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/corbel-sdk/corbel/deploy"
)

func (s *session) vendor() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:   s.use("vendor", "PATH..."),
		Short: "Store the bundle's charts and manifests in a folder, with a lock file",
		RunE: func(command *cobra.Command, paths []string) error {
			in, err := s.loadAll(paths)
			if err != nil {
				return err
			}
			files, err := deploy.Vendor(s.interruptible(command.Context()), out, in.bundles()...)
			if err != nil {
				return err
			}
			for _, file := range files {
				s.out.linef("%s  %s", file.Digest, safe(filepath.Join(out, file.File)))
			}
			return nil
		},
	}
	// Go gives a folder named "vendor" a meaning of its own.
	command.Flags().StringVar(&out, "out", "corbel-vendor", "the `DIR` to store them in")
	return command
}
