package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/internal/atomicfile"
)

type baselineFlags struct{ read, write string }

func (f *baselineFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.read, "baseline", "", "tolerate the findings that this `FILE` lists")
	flags.StringVar(&f.write, "write-baseline", "", "list all of today's findings in this `FILE`, such as .corbel-baseline.yaml")
}

// open comes before the check, so that a wrong flag costs no time.
func (f *baselineFlags) open() (check.Baseline, error) {
	switch {
	case f.read != "" && f.write != "":
		return check.Baseline{}, errors.New("--write-baseline lists every finding afresh; leave out --baseline")
	case f.write != "":
		// What is there may be a manifest, if the flag took a path that was meant to be checked.
		if data, err := os.ReadFile(f.write); err == nil && len(data) > 0 && !strings.Contains(string(data), "Baseline") {
			return check.Baseline{}, fmt.Errorf("--write-baseline %s: the file is there and is not a baseline; name another", f.write)
		}
	case f.read != "":
		data, err := os.ReadFile(f.read)
		if errors.Is(err, fs.ErrNotExist) {
			return check.Baseline{}, fmt.Errorf("--baseline %s: no such file; make it with --write-baseline", f.read)
		} else if err != nil {
			return check.Baseline{}, fmt.Errorf("--baseline: %w", err)
		}
		return check.ParseBaseline(f.read, data)
	}
	return check.Baseline{}, nil
}

func (s *session) writeBaseline(file string, report check.Report) (check.Baseline, error) {
	baseline := check.NewBaseline(report)
	data, err := baseline.Encode()
	if err == nil {
		err = atomicfile.Write(file, data, 0o644)
	}
	if err != nil {
		return check.Baseline{}, fmt.Errorf("--write-baseline %s: %w", file, err)
	}
	s.progress.linef("Wrote %s to %s; give it to --baseline from now on.", count(len(report.Findings), "finding"), safe(file))
	return baseline, nil
}

func staleLines(stale []check.BaselineEntry) (lines []string) {
	const most = 10
	for _, entry := range stale[:min(len(stale), most)] {
		at := corbel.FieldRef{Of: corbel.Ref{Kind: entry.Kind, Namespace: entry.Namespace, Name: entry.Name}, Path: entry.Field}
		lines = append(lines, fmt.Sprintf("No longer found: %s at %s.", entry.Rule, at))
	}
	if len(stale) > 0 {
		lines = append(lines, fmt.Sprintf("The baseline has %s; --write-baseline makes it afresh.", count(len(stale), "stale item")))
	}
	return lines
}
