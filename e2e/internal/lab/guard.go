package lab

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/podspec"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// A script may have comments, write the keys of a network namespace, and read any key back.
var namespacedSysctl = regexp.MustCompile(`^(#.*|sysctl -w 'net\.(core\.somaxconn|ipv4\.tcp_[a-z0-9_]+)=[a-z0-9 ]+'|` +
	`sysctl -n [\w.]+ \| tr '\\t' ' ' \| grep -qxFe '[a-z0-9 ]+' \|\| \{ sysctl [\w.]+; echo [a-z ]+; exit 1; \})$`)

// Harmless fails unless all that the privileged containers among a bundle's
// objects do is set sysctls of a network namespace. A kind node shares the
// machine's kernel, so any other key, or a module, would outlive the test.
// It does not see inside charts and manifests.
func Harmless(bundle *corbel.Bundle) error {
	var errs []error
	for _, object := range bundle.Objects {
		template, _ := podspec.Template(object.Unstructured)
		var pod corev1.PodTemplateSpec
		if err := tree.Decode(template, &pod); err != nil {
			return fmt.Errorf("%s: %w", object.Ref(), err)
		}
		for _, container := range append(pod.Spec.InitContainers, pod.Spec.Containers...) {
			if err := harmless(container); err != nil {
				errs = append(errs, fmt.Errorf("%s: privileged container %s: %w", object.Ref(), container.Name, err))
			}
		}
	}
	return errors.Join(errs...)
}

func harmless(c corev1.Container) error {
	if c.SecurityContext == nil || c.SecurityContext.Privileged == nil || !*c.SecurityContext.Privileged {
		return nil
	}
	if len(c.Command) != 3 || c.Command[0] != "sh" || len(c.Args) > 0 {
		return errors.New("it does not run a shell script, so what it does is unknown")
	}
	for line := range strings.Lines(c.Command[2]) {
		if line = strings.TrimSpace(line); !namespacedSysctl.MatchString(line) {
			return fmt.Errorf("%q may change the whole machine", line)
		}
	}
	return nil
}
