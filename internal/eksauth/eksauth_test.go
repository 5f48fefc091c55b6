package eksauth

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"github.com/corbel-sdk/corbel/internal/eksmock"
	"github.com/corbel-sdk/corbel/internal/execplugin"
)

const (
	region = "ap-northeast-1"
	mine   = "https://0123ABCD.gr7.ap-northeast-1.eks.amazonaws.com"
	other  = "https://4567EF00.gr7.ap-northeast-1.eks.amazonaws.com"
)

type fixture struct {
	*eksmock.AWS
	t     *testing.T
	cache string
}

func setUp(t *testing.T, clusters map[string]string) fixture {
	t.Helper()
	f := fixture{eksmock.New(t, region), t, t.TempDir()}
	f.SetClusters(clusters)
	return f
}

func (f fixture) ask(server string, args ...string) (*authv1.ExecCredentialStatus, error) {
	var plugin Plugin
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	plugin.Flags(flags)
	require.NoError(f.t, flags.Parse(append([]string{"--cache-dir", f.cache}, args...)))
	if server == "" {
		return plugin.Credentials(f.t.Context(), nil)
	}
	return plugin.Credentials(f.t.Context(), &authv1.Cluster{Server: server})
}

// signed asks for a token that must be good for a cluster, and returns who signed it and how long it lasts.
func (f fixture) signed(cluster, server string, args ...string) (string, time.Duration) {
	f.t.Helper()
	status, err := f.ask(server, args...)
	require.NoError(f.t, err)
	key, err := f.Verify(status.Token, cluster)
	require.NoError(f.t, err)
	_, err = f.Verify(status.Token, cluster+"-2")
	require.ErrorContains(f.t, err, "not signed for")
	return key, time.Until(status.ExpirationTimestamp.Time)
}

func TestTheRegionOfAnEndpoint(t *testing.T) {
	for server, want := range map[string]string{
		mine: region, mine + ":443/": region,
		"a.yl4.us-gov-west-1.eks-fips.amazonaws.com":            "us-gov-west-1",
		"https://a.gr7.cn-north-1.eks.amazonaws.com.cn":         "cn-north-1",
		"https://a.eu-west-1.api.aws":                           "eu-west-1",
		"https://a.cn-northwest-1.api.amazonwebservices.com.cn": "cn-northwest-1",
		mine + ".example.com":                                   "",
		"https://example.com/a.eu-west-1.eks.amazonaws.com":     "",
		"https://a b": "",
	} {
		assert.Equal(t, want, regionOf(hostOf(server)), server)
	}
}

func TestTheNameIsFoundRememberedAndRechecked(t *testing.T) {
	f := setUp(t, map[string]string{"a": eksmock.Denied, "b": "", "c": other, "d": mine})
	key, lasts := f.signed("d", "https://0123abcd.gr7.ap-northeast-1.eks.amazonaws.com:443/")
	assert.Equal(t, eksmock.UserKey, key)
	assert.InDelta(t, 14, lasts.Minutes(), 0.9)
	assert.ElementsMatch(t, []string{"list", "list", "describe a", "describe b", "describe c", "describe d"}, f.Calls())

	f.signed("d", mine)
	f.signed("c", other)
	assert.Equal(t, []string{"describe d", "describe c"}, f.Calls())

	f.SetClusters(map[string]string{"d": other, "e": mine})
	f.signed("e", mine)
	assert.ElementsMatch(t, []string{"describe d", "list", "describe d", "describe e"}, f.Calls())

	f.SetClusters(nil)
	_, err := f.ask(mine)
	require.ErrorContains(t, err, "none of the account's 0 clusters")
	assert.Equal(t, []string{"describe e", "list"}, f.Calls())
	assert.Equal(t, map[string]string{hostOf(other): "d"}, cacheOf(f.cache, region).read())
}

func TestTheCacheIsNeverNeeded(t *testing.T) {
	f := setUp(t, map[string]string{"a": mine})
	path := filepath.Join(f.cache, region+".json")
	for _, content := range []string{"{", "null", "[]", `{"` + hostOf(mine) + `": "../b"}`} {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		f.signed("a", mine)
	}
	f.signed("a", mine, "--cache-dir", filepath.Join(path, "under-a-file"))
	t.Setenv("HOME", "")
	t.Setenv("XDG_CACHE_HOME", "")
	f.signed("a", mine, "--cache-dir=")
}

func TestANameThatIsGivenNeedsNoCall(t *testing.T) {
	f := setUp(t, nil)
	f.signed("a", mine, "--cluster-name", "a")
	f.signed("a", "https://api.example.com", "--cluster-name", "a", "--region", region)
	f.signed("a", "", "--cluster-name", "a", "--region", region)
	assert.Empty(t, f.Calls())
}

func TestATokenEndsWithItsRolesSession(t *testing.T) {
	const role = "arn:aws:iam::123456789012:role/fleet"
	f := setUp(t, map[string]string{"a": mine})
	key, lasts := f.signed("a", mine, "--role-arn", role)
	assert.Equal(t, eksmock.RoleKey, key)
	assert.InDelta(t, 10, lasts.Minutes(), 0.9)
	assert.Equal(t, []string{"AssumeRole " + role, "list", "describe a"}, f.Calls())
}

func TestFailuresNameTheFixAndNoSecret(t *testing.T) {
	f := setUp(t, map[string]string{"a": eksmock.Denied, "b": ""})
	fails := func(want, server string, args ...string) {
		t.Helper()
		_, err := f.ask(server, args...)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), eksmock.Secret)
	}
	fails(execplugin.ErrNoCluster.Error(), "", "--cluster-name", "a")
	fails("is no EKS endpoint", "https://api.example.com")
	fails("is no EKS endpoint", "https://a b", "--region", region)
	fails("is no region", mine, "--region", "../a")
	fails("allow eks:DescribeCluster", mine)
	fails("InvalidSignatureException: wrong region; allow eks:ListClusters", mine, "--region", "eu-west-1")

	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	fails("get AWS credentials", mine)
	require.NoError(t, os.WriteFile(os.Getenv("AWS_CONFIG_FILE"), []byte("[default]\ncredential_process = echo "+eksmock.Secret+"\n"), 0o600))
	fails("credential_process gave none", mine)
}
