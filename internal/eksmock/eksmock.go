// Package eksmock stands in for EKS and STS on loopback, for tests. It uses none
// of the AWS SDK, so that it is an independent judge of what that sends.
package eksmock

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The access keys: the environment's own, and that of any role which it assumes.
const (
	UserKey = "AKIDUSER"
	RoleKey = "AKIDROLE"
)

// Secret is in every secret key and session token.
const Secret = "not-a-secret"

// Denied is the endpoint of a cluster that may not be described.
const Denied = "denied"

// AWS is one account in one region.
type AWS struct {
	server *httptest.Server
	region string

	lock     sync.Mutex
	clusters map[string]string
	calls    []string
}

// New starts the mock, and leaves no way in the environment to any other AWS.
func New(t *testing.T, region string) *AWS {
	t.Helper()
	a, mux := &AWS{region: region}, http.NewServeMux()
	mux.HandleFunc("GET /clusters", a.list)
	mux.HandleFunc("GET /clusters/{name}", a.describe)
	mux.HandleFunc("POST /{$}", a.assumeRole)
	a.server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.lock.Lock()
		defer a.lock.Unlock()
		if !strings.Contains(r.Header.Get("Authorization"), "/"+region+"/") {
			refuse(w, http.StatusForbidden, "InvalidSignatureException", "wrong region\n\nx-amz-security-token:"+r.Header.Get("X-Amz-Security-Token"))
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(a.server.Close)

	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ca.crt"), a.authority(), 0o600))
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": a.server.URL, "AWS_CA_BUNDLE": filepath.Join(dir, "ca.crt"), "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": filepath.Join(dir, "config"), "AWS_SHARED_CREDENTIALS_FILE": filepath.Join(dir, "credentials"),
		"AWS_ACCESS_KEY_ID": UserKey, "AWS_SECRET_ACCESS_KEY": Secret + UserKey, "AWS_SESSION_TOKEN": Secret,
	} {
		t.Setenv(name, value)
	}
	return a
}

// authority is that of every TLS server of httptest.
func (a *AWS) authority() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.server.Certificate().Raw})
}

// SetClusters replaces the clusters, given as endpoints by name.
func (a *AWS) SetClusters(endpoints map[string]string) {
	a.lock.Lock()
	defer a.lock.Unlock()
	a.clusters = endpoints
}

// Calls returns the calls made since it was last asked, such as "list" and "describe prod".
func (a *AWS) Calls() (calls []string) {
	a.lock.Lock()
	defer a.lock.Unlock()
	calls, a.calls = a.calls, nil
	return calls
}

// list gives two names a page.
func (a *AWS) list(w http.ResponseWriter, r *http.Request) {
	a.calls = append(a.calls, "list")
	from, _ := strconv.Atoi(r.URL.Query().Get("nextToken"))
	names := slices.Sorted(maps.Keys(a.clusters))[from:]
	page := map[string]any{"clusters": names[:min(2, len(names))]}
	if len(names) > 2 {
		page["nextToken"] = strconv.Itoa(from + 2)
	}
	_ = json.NewEncoder(w).Encode(page)
}

func (a *AWS) describe(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	a.calls = append(a.calls, "describe "+name)
	switch endpoint, exists := a.clusters[name]; {
	case !exists:
		refuse(w, http.StatusNotFound, "ResourceNotFoundException", "no such cluster")
	case endpoint == Denied:
		refuse(w, http.StatusForbidden, "AccessDeniedException", "not authorized")
	case endpoint == "":
		_ = json.NewEncoder(w).Encode(map[string]any{"cluster": map[string]string{"name": name, "status": "CREATING"}})
	default:
		_ = json.NewEncoder(w).Encode(map[string]any{"cluster": map[string]string{"name": name, "status": "ACTIVE", "endpoint": endpoint}})
	}
}

// assumeRole gives a session that ends in ten minutes.
func (a *AWS) assumeRole(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<16)
	a.calls = append(a.calls, r.FormValue("Action")+" "+r.FormValue("RoleArn"))
	fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>%[1]s</AccessKeyId><SecretAccessKey>%[2]s%[1]s</SecretAccessKey>
<SessionToken>%[2]s</SessionToken><Expiration>%[3]s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`,
		RoleKey, Secret, time.Now().Add(10*time.Minute).UTC().Format(time.RFC3339))
}

func refuse(w http.ResponseWriter, status int, kind, message string) {
	w.Header().Set("X-Amzn-Errortype", kind)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"message": message})
}
