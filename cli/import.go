package cli

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/corbel-sdk/corbel/internal/atomicfile"
	"github.com/corbel-sdk/corbel/manifest/importer"
)

type importFlags struct {
	importer.Options
	out   string
	force bool
}

func (s *session) importCommand() *cobra.Command {
	var flags importFlags
	command := &cobra.Command{
		Use:    s.use("import", "PATH..."),
		Short:  "Turn YAML into a Go program that renders the same objects and values",
		Hidden: s.describesOwn(), // It is a Go program already.
		RunE: func(_ *cobra.Command, paths []string) error {
			switch {
			case flags.GatewayClass != "" && !flags.IngressToGateway:
				return errors.New("--gateway-class is for converted Ingresses; add --ingress-to-gateway")
			case flags.force && flags.out == "":
				return errors.New("--force replaces the file that --out names; add --out")
			}
			bundle, err := s.load(paths)
			if err != nil {
				return err
			}
			program, err := importer.Import(bundle, flags.Options)
			if err != nil {
				return err
			}
			if err := s.writeProgram(program.Source, flags); err != nil {
				return err
			}
			s.reportImport(program)
			return nil
		},
	}
	command.Flags().StringVar(&flags.out, "out", "", "write to `FILE`, instead of to standard output")
	command.Flags().BoolVar(&flags.force, "force", false, "replace that file if it exists")
	command.Flags().StringVar(&flags.Name, "name", "", "the name of the `CLUSTER` in the program; the input's own, or else \"imported\"")
	command.Flags().BoolVar(&flags.IngressToGateway, "ingress-to-gateway", false, "replace Ingresses with Gateways and HTTPRoutes")
	command.Flags().StringVar(&flags.GatewayClass, "gateway-class", "", "the `CLASS` of those Gateways")
	command.Flags().BoolVar(&flags.WithSecrets, "with-secrets", false, "write Secrets' data and private keys into the program")
	return command
}

func (s *session) writeProgram(source []byte, flags importFlags) error {
	if flags.out == "" {
		s.out.write(string(source))
		return nil
	}
	write, mode := atomicfile.Create, fs.FileMode(0o644)
	if flags.force {
		write = atomicfile.Write
	}
	if flags.WithSecrets {
		mode = 0o600
	}
	switch err := write(flags.out, source, mode); {
	case errors.Is(err, fs.ErrExist) && !flags.force:
		return fmt.Errorf("--out %s: it exists; name another file, or add --force to replace it", flags.out)
	case err != nil:
		return fmt.Errorf("--out %s: %w", flags.out, err)
	}
	s.progress.line("wrote " + safe(flags.out))
	return nil
}

func (s *session) reportImport(program *importer.Program) {
	toDo := 0
	for _, note := range program.Notes {
		label := s.progress.paint(blue, "note:")
		if note.ToDo {
			label, toDo = s.progress.paint(yellow, "to do:"), toDo+1
		}
		s.progress.line(label + " " + safe(note))
	}
	s.progress.linef("%d typed, %d raw, %d to do", program.Typed, program.Raw, toDo)
}
