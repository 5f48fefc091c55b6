package kernel_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/corbel-sdk/corbel/kernel"
)

// A machine runs the DaemonSet's scripts against a folder that stands in for /proc/sys. Its PATH
// holds only tr, grep and stand-ins, which keep each key in a file and part its words with tabs.
type machine struct {
	*testing.T
	sh, bin, keys string
}

const fakeSysctl = `case $1 in
-w) [ "${2%%=*}" != test.refused ] || exit 1
    printf '%s\n' "${2#*=}" | tr ' ' '\t' >"$KEYS/${2%%=*}"
    [ "${2%%=*}" != test.rounded ] || echo 512 >"$KEYS/test.rounded" ;;
-n) IFS= read -r value <"$KEYS/$2" && printf '%s\n' "$value" ;;
*) echo "$1 =" ;;
esac`

func newMachine(t *testing.T) machine {
	t.Helper()
	m := machine{T: t, bin: t.TempDir(), keys: t.TempDir()}
	var err error
	m.sh, err = exec.LookPath("sh")
	require.NoError(t, err)
	for _, name := range []string{"tr", "grep"} {
		path, err := exec.LookPath(name)
		require.NoError(t, err)
		require.NoError(t, os.Symlink(path, filepath.Join(m.bin, name)))
	}
	for name, body := range map[string]string{"sysctl": fakeSysctl, "chroot": `echo "$@"; [ "$3" != refused ]`} {
		require.NoError(t, os.WriteFile(filepath.Join(m.bin, name), fmt.Appendf(nil, "#!%s\n%s\n", m.sh, body), 0o700))
	}
	// BusyBox's sh can prefer its own applets, which would tune this machine.
	found, err := m.run([]string{"sh", "-ec", "command -v sysctl; command -v chroot"})
	require.NoError(t, err)
	require.Equal(t, []string{filepath.Join(m.bin, "sysctl"), filepath.Join(m.bin, "chroot")}, strings.Split(strings.TrimSpace(found), "\n"))
	return m
}

func (m machine) run(command []string) (string, error) {
	m.Helper()
	cmd := exec.CommandContext(m.Context(), m.sh, command[1], expandAsKubelet(command[2]))
	cmd.Dir, cmd.Env = m.TempDir(), []string{"PATH=" + m.bin, "KEYS=" + m.keys}
	out, err := cmd.CombinedOutput()
	left, readErr := os.ReadDir(cmd.Dir)
	require.NoError(m, readErr)
	assert.Empty(m, left, "a value was run as a command")
	return string(out), err
}

func commandsOf(t *testing.T, tuning kernel.Tuning) (tune, probe []string) {
	t.Helper()
	object, err := tuning.Object()
	require.NoError(t, err)
	pod := object.Spec.Template.Spec
	return pod.InitContainers[0].Command, pod.Containers[0].ReadinessProbe.Exec.Command
}

// expandAsKubelet reduces $$ to $ and replaces $(NAME), as Container.Command's documentation says.
func expandAsKubelet(text string) string {
	return regexp.MustCompile(`\$\$|\$\([^)]*\)`).ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		return "expanded"
	})
}

func TestHostileValuesStayText(t *testing.T) {
	m := newMachine(t)
	for _, value := range []string{
		"4096 87380\t6291456", `'; >ran; '`, `"; >ran; "`, "$(>ran)", "`>ran`", "$PATH $$ $(PATH) $$(PATH)", `\'\`, "1 >ran", "| /bin/x %p *", "--help # x",
	} {
		tune, probe := commandsOf(t, kernel.Tuning{Sysctls: sysctls{"test.value": value}})
		for _, command := range [][]string{tune, probe} {
			out, err := m.run(command)
			require.NoError(t, err, out)
		}
		stored, err := os.ReadFile(filepath.Join(m.keys, "test.value"))
		require.NoError(t, err)
		assert.Equal(t, strings.Fields(value), strings.Fields(string(stored)))
	}
}

func TestModulesLoadFirstAndAFailureStopsTheScript(t *testing.T) {
	m := newMachine(t)
	tune, _ := commandsOf(t, kernel.Tuning{Modules: []string{"no-such-module", "no-such-module", "refused"}, Sysctls: sysctls{"test.a": "1"}})
	out, err := m.run(tune)
	require.Error(t, err)
	assert.Equal(t, "/host modprobe no-such-module\n/host modprobe refused\n", out)
	assert.NoFileExists(t, filepath.Join(m.keys, "test.a"))
}

func TestThePodIsReadyOnlyWithEveryValue(t *testing.T) {
	m := newMachine(t)
	for _, key := range []string{"test.refused", "test.rounded"} {
		tune, _ := commandsOf(t, kernel.Tuning{Sysctls: sysctls{key: "51", "test.z": "1"}})
		_, err := m.run(tune)
		require.Error(t, err, key)
	}

	tune, probe := commandsOf(t, kernel.Tuning{Sysctls: sysctls{"test.a": "1", "test.b": "2"}})
	_, err := m.run(tune)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(m.keys, "test.a"), []byte("10\n"), 0o600))
	out, err := m.run(probe)
	require.Error(t, err)
	assert.Equal(t, "test.a =\ndiffers from the tuning\n", out)
}
