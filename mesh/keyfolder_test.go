package mesh_test

import (
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/corbel-sdk/corbel/internal/pki"
	"github.com/corbel-sdk/corbel/mesh"
)

func TestAnIssuerIsUnderItsRootAndSignsOnlyWorkloads(t *testing.T) {
	root, err := mesh.NewRoot("root", time.Hour)
	require.NoError(t, err)
	issuer, err := root.Issue("east", 0)
	require.NoError(t, err)

	roots := x509.NewCertPool()
	roots.AddCert(issuer.Root())
	_, err = issuer.Certificate().Verify(x509.VerifyOptions{Roots: roots})
	require.NoError(t, err)
	assert.Equal(t, root.Certificate().NotAfter, issuer.Certificate().NotAfter, "it does not outlast its root")
	_, err = issuer.Issue("below", 0)
	assert.ErrorContains(t, err, "signs only workloads")
}

func TestAKeyIsNeverPrinted(t *testing.T) {
	root, err := mesh.NewRoot("root", 0)
	require.NoError(t, err)
	text, err := root.KeyPEM()
	require.NoError(t, err)
	key, err := pki.Key([]byte(text))
	require.NoError(t, err)
	encoded, err := json.Marshal(root.Trust().Issuer)
	require.NoError(t, err)

	assert.Equal(t, `authority "root"`, fmt.Sprint(root))
	assert.JSONEq(t, "{}", string(encoded))
	assert.NotContains(t, fmt.Sprintf("%#v %+v %#v", root, *root, root.Trust()), strings.TrimPrefix(fmt.Sprintf("%#v", key), "&"))
}

func TestAFolderNeverReplacesAnAuthority(t *testing.T) {
	dir := t.TempDir()
	keys, made := mesh.KeyFolder(dir), make([]*mesh.Authority, 8)
	var group errgroup.Group
	for i := range made {
		group.Go(func() (err error) {
			made[i], err = keys.Issuer("2026", "east")
			return err
		})
	}
	require.NoError(t, group.Wait())
	root, err := keys.Root("2026")
	require.NoError(t, err)
	for _, issuer := range made {
		assert.Equal(t, made[0].Certificate(), issuer.Certificate(), "all who ask at once get the same")
		assert.Equal(t, root.Certificate(), issuer.Root())
	}
	rootFile, eastFile := filepath.Join(dir, "2026", "root.pem"), filepath.Join(dir, "2026", "clusters", "east.pem")
	info, err := os.Stat(rootFile)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())

	require.NoError(t, os.Remove(rootFile))
	_, err = keys.Issuer("2026", "east")
	require.NoError(t, err, "the root can be kept elsewhere")
	_, err = keys.Issuer("2026", "west")
	require.ErrorContains(t, err, "put it back")
	assert.NoFileExists(t, rootFile)

	require.NoError(t, os.WriteFile(eastFile, []byte("damaged"), 0o600))
	_, err = keys.Issuer("2026", "east")
	require.ErrorContains(t, err, eastFile+": not a certificate authority")
	kept, err := os.ReadFile(eastFile)
	require.NoError(t, err)
	assert.Equal(t, "damaged", string(kept))

	_, err = keys.Issuer("2026", "../west")
	assert.ErrorContains(t, err, "cluster: Invalid value")
}

func TestParseAuthority(t *testing.T) {
	root, err := mesh.NewRoot("root", 0)
	require.NoError(t, err)
	issuer, err := root.Issue("east", 0)
	require.NoError(t, err)
	chain := pki.Encode(issuer.Chain()...)
	key, err := issuer.KeyPEM()
	require.NoError(t, err)
	otherKey, err := root.KeyPEM()
	require.NoError(t, err)

	for _, saved := range []string{chain + key, strings.ReplaceAll(chain+key, "\n", "\r"), "\uFEFF" + strings.ReplaceAll(key+chain, "\n", "\r\n"), "# east\n" + strings.ReplaceAll(chain+key, "\n", " \n  ")} {
		parsed, err := mesh.ParseAuthority([]byte(saved), []byte(saved))
		require.NoError(t, err)
		assert.Equal(t, issuer.Chain(), parsed.Chain())
	}
	for want, text := range map[string]string{
		"the key is not that of": chain + otherKey, "does not end in its root": pki.Encode(issuer.Certificate()) + key,
		"no private key": chain, "no certificate": key, "cut short": key + chain[:len(chain)-40],
	} {
		_, err := mesh.ParseAuthority([]byte(text), []byte(text))
		assert.ErrorContains(t, err, want)
	}
}
