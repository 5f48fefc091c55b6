package cli

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/corbel-sdk/corbel/check"
	"github.com/corbel-sdk/corbel/check/rule"
)

// These are the parts of SARIF 2.1.0 that a report fills in.
type (
	sarifLog struct {
		Version string     `json:"version"`
		Schema  string     `json:"$schema"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		ColumnKind  string            `json:"columnKind"`
		Results     []sarifResult     `json:"results"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   string    `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifRule struct {
		ID      string    `json:"id"`
		Name    string    `json:"name"`
		Short   sarifText `json:"shortDescription"`
		Full    sarifText `json:"fullDescription"`
		Help    sarifText `json:"help"`
		Default struct {
			Level string `json:"level"`
		} `json:"defaultConfiguration"`
		Properties struct {
			Tags []string `json:"tags"`
		} `json:"properties"`
	}
	sarifResult struct {
		RuleID       string          `json:"ruleId"`
		RuleIndex    int             `json:"ruleIndex"`
		Level        string          `json:"level"`
		Message      sarifText       `json:"message"`
		Locations    []sarifLocation `json:"locations"`
		Related      []sarifLocation `json:"relatedLocations,omitempty"`
		Fingerprints struct {
			// Primary has the only name that GitHub reads.
			Primary string `json:"primaryLocationLineHash"`
		} `json:"partialFingerprints"`
		Suppressions []sarifSuppression `json:"suppressions"`
	}
	sarifSuppression struct {
		Kind          string `json:"kind"`
		Justification string `json:"justification"`
	}
	sarifLocation struct {
		ID       int            `json:"id,omitempty"`
		Physical sarifPhysical  `json:"physicalLocation"`
		Logical  []sarifLogical `json:"logicalLocations"`
		Message  sarifText      `json:"message,omitzero"`
	}
	sarifPhysical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine   int `json:"startLine"`
			StartColumn int `json:"startColumn,omitempty"`
		} `json:"region"`
	}
	sarifLogical struct {
		Name string `json:"fullyQualifiedName"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)

var sarifLevels = map[check.Severity]string{check.Error: "error", check.Warning: "warning", check.Info: "note"}

// sarifOf takes what kept the check from being whole as its failure.
func sarifOf(report check.Report, rules []check.Rule, failure error) sarifLog {
	run := sarifRun{Results: []sarifResult{}, ColumnKind: "unicodeCodePoints", Invocations: []sarifInvocation{sarifInvocationOf(report, failure)}}
	driver, indexes, seen := &run.Tool.Driver, map[string]int{}, map[string]int{}
	driver.Name, driver.Version = "corbel", moduleVersion()
	for _, r := range rules {
		if _, taken := indexes[r.ID]; !taken {
			indexes[r.ID], driver.Rules = len(driver.Rules), append(driver.Rules, sarifRuleOf(r))
		}
	}
	add := func(f check.Finding, suppressions ...sarifSuppression) {
		result := sarifResult{
			RuleID: f.Rule, RuleIndex: indexes[f.Rule], Level: cmp.Or(sarifLevels[f.Severity], "warning"), Message: sarifText{strings.Join(account(f), "\n")},
			Locations: []sarifLocation{sarifPlace(f.At)}, Suppressions: append([]sarifSuppression{}, suppressions...),
		}
		for i, related := range f.Related {
			location := sarifPlace(related.Location)
			location.ID, location.Message = i+1, sarifText{related.Message}
			result.Related = append(result.Related, location)
		}
		// With no line in it, an alert outlives an edit above it.
		hash := fmt.Sprintf("%.8x", sha256.Sum256([]byte(f.Rule+" "+result.Locations[0].Physical.Artifact.URI+" "+f.At.Subject())))
		seen[hash]++
		result.Fingerprints.Primary = fmt.Sprintf("%s:%d", hash, seen[hash])
		run.Results = append(run.Results, result)
	}
	for _, f := range report.Findings {
		add(f)
	}
	for _, silenced := range report.Silenced {
		kind := "external"
		if silenced.InSource {
			kind = "inSource"
		}
		add(silenced.Finding, sarifSuppression{kind, silenced.Reason})
	}
	return sarifLog{Version: "2.1.0", Schema: "https://json.schemastore.org/sarif-2.1.0.json", Runs: []sarifRun{run}}
}

func sarifInvocationOf(report check.Report, failure error) sarifInvocation {
	invocation := sarifInvocation{Successful: failure == nil}
	for _, line := range linesOf(failure) {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"error", sarifText{line}})
	}
	for _, line := range caveats(report) {
		invocation.Notifications = append(invocation.Notifications, sarifNotification{"note", sarifText{line}})
	}
	return invocation
}

func sarifRuleOf(r check.Rule) sarifRule {
	const most = 1024 // GitHub's limit for a description.
	cut := func(text string) sarifText { return sarifText{fmt.Sprintf("%.*s", most, cmp.Or(text, r.ID))} }
	described := sarifRule{ID: r.ID, Short: cut(summaryOf(r)), Full: cut(r.Doc), Help: sarifText{cmp.Or(r.Doc, r.ID)}}
	for word := range strings.FieldsFuncSeq(r.ID, func(c rune) bool { return c == '/' || c == '-' }) {
		described.Name += strings.ToUpper(word[:1]) + word[1:]
	}
	described.Default.Level, described.Properties.Tags = cmp.Or(sarifLevels[r.Severity], "warning"), []string{path.Dir(r.ID)}
	return described
}

// sarifPlace makes up a path for what is in no file, since GitHub refuses a result without one.
func sarifPlace(at rule.Location) sarifLocation {
	location := sarifLocation{Logical: []sarifLogical{{at.Subject()}}}
	uri := url.URL{Path: path.Join("cluster", path.Join("/", at.Namespace, at.Kind, at.Name))}
	if file, inside := inWorkspace(at.File); inside {
		uri.Path = file
	} else if absolute, err := filepath.Abs(at.File); isFile(at.File) && err == nil {
		uri = url.URL{Scheme: "file", Path: path.Join("/", filepath.ToSlash(absolute))}
	}
	location.Physical.Artifact.URI = uri.String()
	location.Physical.Region.StartLine, location.Physical.Region.StartColumn = max(at.Line, 1), at.Column
	return location
}

func isFile(name string) bool { return name != "" && name != "<stdin>" }

// inWorkspace returns a file's path from the root of a workflow's checkout, or else from the current folder.
func inWorkspace(file string) (relative string, inside bool) {
	relative, inside = within(cmp.Or(os.Getenv("GITHUB_WORKSPACE"), "."), file)
	return relative, inside && isFile(file)
}

// within returns a file's path from a folder, with slashes, and whether it is inside that folder.
func within(folder, file string) (relative string, inside bool) {
	folder, errFolder := filepath.Abs(folder)
	file, errFile := filepath.Abs(file)
	relative, err := filepath.Rel(folder, file)
	return filepath.ToSlash(relative), errors.Join(errFolder, errFile, err) == nil && filepath.IsLocal(relative)
}
