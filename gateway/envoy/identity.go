package envoy

import (
	"crypto/sha1" //nolint:gosec // Envoy reads no other hash.
	"encoding/base64"
	"fmt"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/internal/attach"
	"github.com/corbel-sdk/corbel/internal/fit"
	"github.com/corbel-sdk/corbel/internal/tree"
)

// Users returns the Secret for [SecurityPolicy.BasicAuth], from passwords by user.
// Envoy reads only unsalted SHA-1, so use long random ones, and keep the Secret out of Git.
func Users(namespace, name string, passwords map[string]string) (*corev1.Secret, error) {
	s, at := attach.New(namespace, name), field.NewPath("passwords")
	if len(passwords) == 0 {
		s.Required(at, "give a user")
	}
	var file []byte
	for _, user := range tree.Keys(passwords) {
		if user == "" || user[0] == '#' || strings.ContainsFunc(user, func(c rune) bool { return c == ':' || unicode.IsSpace(c) || unicode.IsControl(c) }) {
			s.Invalid(at, user, "write a user's name with no colon, no space and no leading #")
		}
		s.Text(at.Key(user), passwords[user], "give a password")
		hash := sha1.Sum([]byte(passwords[user])) //nolint:gosec // As above.
		file = fmt.Appendf(file, "%s:{SHA}%s\n", user, base64.StdEncoding.EncodeToString(hash[:]))
	}
	if err := s.Err(); err != nil {
		return nil, err
	}
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: map[string][]byte{".htpasswd": file}}, nil
}

// JWT is an issuer of bearer tokens.
type JWT struct {
	// Name, Issuer and the URL of its Keys are required.
	Name, Issuer, Keys string
	// Audiences are those of which a token must have one. Empty means any.
	Audiences []string
	// Headers pass claims on to the backend, by the header's name.
	Headers map[string]string
}

func (j JWT) build(s attach.Spec, at *field.Path) fit.Values {
	s.Label(at.Child("Name"), j.Name)
	s.Text(at.Child("Issuer"), j.Issuer, "give the token's claim iss")
	s.URL(at.Child("Keys"), j.Keys)
	s.AtMost(at.Child("Audiences"), len(j.Audiences), 8)
	var claims []tree.Map
	for _, header := range tree.Keys(j.Headers) {
		s.Header(at.Child("Headers"), header)
		claims = append(claims, tree.Map{"header": header, "claim": j.Headers[header]})
	}
	s.Values = fit.Values{"name": j.Name, "issuer": j.Issuer, "remoteJWKS": tree.Map{"uri": j.Keys}}
	s.Optional("audiences", j.Audiences)
	s.Optional("claimToHeaders", claims)
	return s.Values
}

// OIDC sends a browser to log in.
type OIDC struct {
	// Issuer's URL and ClientID are required.
	Issuer, ClientID string
	// ClientSecret names a Secret with the key "client-secret". It is required.
	ClientSecret string
	// Authorize and Token are the issuer's endpoints. Empty means to discover them.
	Authorize, Token string
	// RedirectURL must be under a route of the policy. Empty means /oauth2/callback on the request's host.
	RedirectURL string
	// Scopes are asked for beside "openid".
	Scopes []string
}

func (o *OIDC) set(s attach.Spec) {
	if o == nil {
		return
	}
	at := field.NewPath("OIDC")
	s.URL(at.Child("Issuer"), o.Issuer)
	s.Text(at.Child("ClientID"), o.ClientID, "give the ID that the issuer knows the client by")
	s.Set("oidc", tree.Map{"provider": tree.Map{"issuer": o.Issuer}, "clientID": o.ClientID, "clientSecret": s.Secret(at.Child("ClientSecret"), o.ClientSecret)})
	optionalURL := func(key corbel.Path, name, address string) {
		if s.Optional("oidc."+key, address); address != "" {
			s.URL(at.Child(name), address)
		}
	}
	optionalURL("provider.authorizationEndpoint", "Authorize", o.Authorize)
	optionalURL("provider.tokenEndpoint", "Token", o.Token)
	optionalURL("redirectURL", "RedirectURL", o.RedirectURL)
	s.Optional("oidc.scopes", o.Scopes)
}

// APIKey lets in a request that has a known key, and takes the key out of it.
type APIKey struct {
	// Secret names one whose keys are the clients, and whose values their API keys. It is required.
	Secret string
	// Header, Param and Cookie name where the key may be. At least one is required.
	Header, Param, Cookie string
}

func (k *APIKey) set(s attach.Spec) {
	if k == nil {
		return
	}
	at := field.NewPath("APIKey")
	var places []tree.Map
	for _, place := range [][3]string{{"Header", "headers", k.Header}, {"Param", "params", k.Param}, {"Cookie", "cookies", k.Cookie}} {
		if place[2] != "" {
			s.Header(at.Child(place[0]), place[2])
			places = append(places, tree.Map{place[1]: []string{place[2]}})
		}
	}
	if len(places) == 0 {
		s.Required(at.Child("Header"), `say where the key is, such as "X-API-Key"`)
	}
	s.Set("apiKeyAuth", tree.Map{"credentialRefs": []tree.Map{s.Secret(at.Child("Secret"), k.Secret)}, "extractFrom": places, "sanitize": true})
}
