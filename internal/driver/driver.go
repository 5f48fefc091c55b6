// Package driver has the steps that the blocks of storage drivers share.
package driver

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/valid"
	"github.com/corbel-sdk/corbel/need"
)

// Release fills in a release's defaults and lays the raw values over it. It reports errs too.
func Release(errs *valid.Errors, release corbel.Release, repository corbel.Repository, raw corbel.Values) (corbel.Release, error) {
	release.Name, release.Namespace = cmp.Or(release.Name, release.Chart), cmp.Or(release.Namespace, "kube-system")
	release.Source = cmp.Or[corbel.Source](release.Source, repository)
	release, err := release.WithValues(raw)
	return release, errors.Join(err, errs.Err())
}

// Declare offers a driver.
func Declare(d *corbel.Declaration, name string) {
	d.Provide(need.CSIDriver{Name: name})
	d.Want(need.PodNetwork{})
}

// Add puts a driver's release in the bundle, and retains it.
func Add(s *corbel.Scope, release corbel.Release, f *fit.Fitting) error {
	s.Retain(release.Ref(), "without it, volumes cannot be made or mounted")
	return s.AddRelease(release, f.Adaptations()...)
}

// FitAWS starts on a release of one of AWS's charts, which take pull secrets as bare names.
func FitAWS(s *corbel.Scope, release corbel.Release) *fit.Fitting {
	f := fit.New(release)
	if mirror := s.Mirror(); len(mirror.PullSecrets) > 0 {
		f.Default("imagePullSecrets", mirror.PullSecrets, mirror.Cause())
	}
	return f
}

// AddAWS renders a driver that takes no more fitting than [FitAWS].
func AddAWS(s *corbel.Scope, build func() (corbel.Release, error)) error {
	release, err := build()
	if err != nil {
		return err
	}
	return Add(s, release, FitAWS(s, release))
}

// Role gives an IAM role to the account of a chart's "controller" or "node".
func Role(v fit.Values, errs *valid.Errors, component corbel.Path, arn string) {
	errs.OptionalRole(field.NewPath("Role"), arn)
	v.Optional(component+".serviceAccount.annotations[eks.amazonaws.com/role-arn]", arn)
}

var id = regexp.MustCompile(`^([a-z]+)-[0-9a-f]+$`)

// ID checks the ID of an AWS resource, such as "fs-0a1b".
func ID(errs *valid.Errors, at *field.Path, text, prefix string) {
	switch match := id.FindStringSubmatch(text); {
	case text == "":
		errs.Required(at, `give an ID that starts with "`+prefix+`-"`)
	case match == nil || match[1] != prefix:
		errs.Invalid(at, text, `give an ID, such as "%s-0a1b2c3d"`, prefix)
	}
}

var key = regexp.MustCompile(`^arn:[a-z-]+:kms:[a-z0-9-]+:\d{12}:(key|alias)/\S+$`)

// OptionalKey checks the ARN of a KMS key, which may be empty.
func OptionalKey(errs *valid.Errors, at *field.Path, arn string) {
	if arn != "" && !key.MatchString(arn) {
		errs.Invalid(at, arn, `write an ARN, such as "arn:aws:kms:eu-west-1:111122223333:key/0a1b"`)
	}
}

// Parameters are those of a class or of a volume.
type Parameters map[string]string

// Text stores a value unless it is empty.
func (p Parameters) Text(key, value string) {
	if value != "" {
		p[key] = value
	}
}

// Number stores a value unless it is zero.
func (p Parameters) Number(key string, value int) {
	if value != 0 {
		p[key] = strconv.Itoa(value)
	}
}

// With lays the user's own parameters over them.
func (p Parameters) With(raw map[string]string) map[string]string {
	maps.Copy(p, raw)
	return p
}
