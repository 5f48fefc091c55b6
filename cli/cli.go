// Package cli is the corbel command. [Main] gives a program of your own the
// same commands over its Cluster values, in place of paths.
//
// Results go to standard output and progress to standard error. The exit
// status is 0 if all is well, 1 for findings or a failed apply, and 2 if the
// command could not run.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/fleet"
	"github.com/corbel-sdk/corbel/fleet/access"
)

// Main runs the command line and exits. With no clusters, commands read paths.
// For rules of your own, or a fleet, use an [App].
func Main(clusters ...corbel.Cluster) { App{Clusters: clusters}.Main() }

// An App is the command with its surroundings. The zero value is corbel itself.
type App struct {
	// Clusters take the place of paths. With several, a command that can works on all, and --cluster picks one.
	Clusters []corbel.Cluster
	// Fleet takes the place of Clusters. A command that can then works on all of it, unless
	// --cluster or --selector say otherwise, and apply goes wave by wave.
	Fleet fleet.Fleet
	// Access finds the fleet's credentials. Nil means the kubeconfig's context of each cluster's name.
	Access access.Source
	// Rules are run beside the built-in ones.
	Rules []check.Rule
	// Stdin, Stdout and Stderr are the process's own if nil.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	ownsProcess bool
}

// Main runs the process's command line and exits.
func (a App) Main() {
	a.ownsProcess = true
	os.Exit(a.Run(context.Background(), os.Args[1:]...))
}

// interruptible lets a command that writes end in good order at a signal. Any other just dies.
func (a App) interruptible(ctx context.Context) context.Context {
	if a.ownsProcess {
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		context.AfterFunc(ctx, stop) // A second signal then kills at once.
	}
	return ctx
}

// Run runs one command, and returns its exit status.
func (a App) Run(ctx context.Context, args ...string) int {
	a.Stdin = cmp.Or[io.Reader](a.Stdin, os.Stdin)
	a.Stdout, a.Stderr = cmp.Or[io.Writer](a.Stdout, os.Stdout), cmp.Or[io.Writer](a.Stderr, os.Stderr)
	s := &session{App: a, out: newPrinter(a.Stdout), progress: newPrinter(a.Stderr)}
	root := s.root()
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.

	err := root.ExecuteContext(ctx)
	if err = cmp.Or(err, s.out.err); err == nil {
		return 0
	}
	for _, line := range linesOf(err) {
		s.progress.line(s.progress.paint(red, "error:") + " " + safe(line))
	}
	if _, ran := errors.AsType[failed](err); ran {
		return 1
	}
	return 2
}

// failed is the error of a command that ran, and whose answer is no. With no
// cause, its output has said why.
type failed struct{ cause error }

func (f failed) Error() string {
	if f.cause == nil {
		return ""
	}
	return f.cause.Error()
}

// A session is one run of the command.
type session struct {
	App
	out, progress *printer
	// These flags are shared by several commands.
	cluster, selector, providerFile string
	exclude                         []string
}

func (s *session) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "corbel",
		Short:         "Check, render and apply the platform of a Kubernetes cluster",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if s.describesOwn() {
		root.Use = filepath.Base(os.Args[0])
	}
	root.PersistentFlags().StringVar(&s.cluster, "cluster", "", "the `NAME` of the cluster, if there are several")
	if !s.describesOwn() {
		root.PersistentFlags().StringArrayVar(&s.exclude, "exclude", nil, "a `PATH` to leave out, unless something else leads to it; repeatable")
	}
	if s.hasFleet() {
		root.PersistentFlags().StringVarP(&s.selector, "selector", "l", "", "only the clusters with these `LABELS`, such as env=prod")
	}
	root.SetIn(s.Stdin)
	root.SetOut(s.Stdout)
	root.SetErr(s.Stderr)
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, command.CommandPath())
	})
	root.AddCommand(s.check(), s.render(), s.why(), s.explain(), s.rules(), s.graph(), s.vendor(), s.images(), s.node())
	root.AddCommand(s.deployCommands()...)
	root.AddCommand(s.importCommand(), s.version())
	s.completeFlags(root)
	return root
}

// use writes a command's usage line, with paths only if it takes them.
func (s *session) use(name, paths string) string {
	if s.describesOwn() {
		return name
	}
	return name + " " + paths
}
