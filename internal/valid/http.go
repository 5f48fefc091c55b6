package valid

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/corbel-sdk/corbel/internal/tree"
)

var (
	headerName     = regexp.MustCompile("^[A-Za-z0-9!#$%&'*+\\-.^_`|~]{1,256}$")
	methodName     = regexp.MustCompile(`^[A-Z]{1,32}$`)
	headerValue    = regexp.MustCompile(`^[!-~]+([\t ]?[!-~]+)*$`)
	pathCharacters = regexp.MustCompile(`^/(?:[-A-Za-z0-9/._~!$&'()*+,;=:@]|%[0-9a-fA-F]{2})*$`)
	unnormalised   = regexp.MustCompile(`//|/\.\.?(/|$)|%2[fF]`)
)

// Header checks the name of a header, a cookie or a query parameter.
func (e *Errors) Header(at *field.Path, name string) {
	if !headerName.MatchString(name) {
		e.Invalid(at, name, `write a name with no space or colon, such as "X-Tenant"`)
	}
}

// Headers is [Errors.Header] for a list.
func (e *Errors) Headers(at *field.Path, names []string) {
	for i, name := range names {
		e.Header(at.Index(i), name)
	}
}

// HeaderValue checks a header's value, without repeating it.
func (e *Errors) HeaderValue(at *field.Path, value string) {
	if len(value) > 4096 || !headerValue.MatchString(value) {
		e.Invalid(at, field.OmitValueType{}, "write 1 to 4,096 printable ASCII characters, with single spaces between them")
	}
}

// Path checks the path of a URL.
func (e *Errors) Path(at *field.Path, path string) {
	if e.AtMost(at, len(path), 1024); !pathCharacters.MatchString(path) || unnormalised.MatchString(path) {
		e.Invalid(at, path, `write a URL path that starts with "/" and has no query, "//", "." or ".." segment, or %%2F`)
	}
}

// OptionalPath is [Errors.Path] for a field that may be empty.
func (e *Errors) OptionalPath(at *field.Path, path string) {
	if path != "" {
		e.Path(at, path)
	}
}

// Method checks the name of an HTTP method.
func (e *Errors) Method(at *field.Path, method string) {
	if !methodName.MatchString(method) {
		e.Invalid(at, method, `write a method in capitals, such as "GET"`)
	}
}

// Methods is [Errors.Method] for a list.
func (e *Errors) Methods(at *field.Path, methods []string) {
	for i, method := range methods {
		e.Method(at.Index(i), method)
	}
}

// URL checks an address on the web, without repeating it.
func (e *Errors) URL(at *field.Path, address string) {
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil {
		e.Invalid(at, field.OmitValueType{}, `write a URL with no password, such as "https://login.example.com"`)
	}
}

// OneHost checks a host name that is no wildcard.
func (e *Errors) OneHost(at *field.Path, host string) {
	if e.Host(at, host); strings.HasPrefix(host, "*.") {
		e.Invalid(at, host, "name one host, with no wildcard")
	}
}

// Annotations checks the keys of Kubernetes annotations.
func (e *Errors) Annotations(at *field.Path, annotations map[string]string) {
	for _, key := range tree.Keys(annotations) {
		if faults := validation.IsQualifiedName(key); len(faults) > 0 {
			e.Invalid(at, key, "%s", strings.Join(faults, "; "))
		}
	}
}

// Text checks a field that may be anything but empty.
func (e *Errors) Text(at *field.Path, text, fix string) {
	if text == "" {
		e.Required(at, fix)
	}
}

// Between checks a number whose zero means unset.
func (e *Errors) Between(at *field.Path, number, least, most int) {
	if number != 0 && (number < least || number > most) {
		e.Invalid(at, number, "use a number from %d to %d", least, most)
	}
}

// Duration writes Gateway API's own format, which has no fractions. Zero is nil.
func (e *Errors) Duration(at *field.Path, d time.Duration) *gatewayv1.Duration {
	if d == 0 {
		return nil
	}
	if d < 0 || d%time.Millisecond != 0 || d >= 100_000*time.Hour {
		e.Invalid(at, d.String(), "use a positive number of whole milliseconds, below 100,000 hours")
	}
	var text strings.Builder
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}, {time.Millisecond, "ms"}} {
		if count := int64(d / unit.size); count > 0 {
			fmt.Fprintf(&text, "%d%s", count, unit.name)
		}
		d %= unit.size
	}
	return new(gatewayv1.Duration(text.String()))
}
