package access_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/corbel-sdk/corbel/fleet/access"
)

func TestVariablesThatAProfileMaySet(t *testing.T) {
	for _, policy := range []access.Policy{access.AppendIfNotExists, access.Replace} {
		set := func(name, value string, allowed ...string) error {
			p := provider("", policy)
			p.AllowFromProfile = allowed
			config, err := access.Providers{p}.Config(extended("spoke", nowhere, envExtension, fmt.Sprintf("{%q: %q}", name, value)))
			if err == nil {
				assert.Equal(t, []clientcmdapi.ExecEnvVar{{Name: name, Value: value}}, config.ExecProvider.Env)
			}
			return err
		}
		for name := range strings.FieldsSeq(`PATH Path LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV ENV SHELLOPTS PS4 IFS HOME XDG_CONFIG_HOME
			KUBECONFIG KUBERNETES_SERVICE_HOST KUBERNETES_EXEC_INFO AWS_CONFIG_FILE AWS_PROFILE AWS_ENDPOINT_URL AWS_CONTAINER_CREDENTIALS_FULL_URI
			HTTPS_PROXY SSL_CERT_FILE NODE_OPTIONS PYTHONPATH PERL5OPT JAVA_TOOL_OPTIONS GCONV_PATH CLOUDSDK_PYTHON BROWSER PAGER
			PLUGIN_NAME SCRIPT_NAME CONDA_ENV_NAME NEVER_HEARD_OF`) {
			refused(t, set(name, hush), fmt.Sprintf("add %q to the provider's allowFromProfile", name))
		}
		for name, value := range map[string]string{"AZURE_CLIENT_ID": "0f-12", "AWS_REGION": "eu-west-1", "AWS_ROLE_ARN": "arn:aws:iam::123456789012:role/a", "CLUSTER": ""} {
			require.NoError(t, set(name, value))
		}
		for _, value := range []string{"/" + hush, "a/../" + hush, "$(" + hush + ")", "a " + hush, "--" + hush, "file:" + hush} {
			refused(t, set("CLUSTER_NAME", value), "not a plain identifier")
		}
		for _, name := range []string{"PATH=" + hush + ":A_ID", "BASH_FUNC_a%%", ""} {
			refused(t, set(name, "a", name), "no variable's name")
		}
		refused(t, set("A_ID", "a\x00", "A_ID"), "NUL")
		require.NoError(t, set("AWS_PROFILE", "prod", "AWS_PROFILE"))
	}
}

func TestArgumentsThatAProfileMayAdd(t *testing.T) {
	p := provider(access.Append, "")
	p.AllowFromProfile = []string{"--token-file"}
	for args, want := range map[string]string{
		`[--tenant-id, a, --authority-host, "https://login.example.com/"]`: "",
		`[--subscription=a, "--role-arn=arn:aws:iam::1:role/a", spoke]`:    "",
		`[--token-file, /run/token, --token-file=/run/token]`:              "",
		`[--browser-command=hush-hush]`:                                    `"--browser-command" may choose a command`,
		`[--kubeconfig, hush-hush]`:                                        `"--kubeconfig" may choose`,
		`[-profile, hush-hush]`:                                            `"-profile" may choose`,
		`[--cache-dir=hush-hush]`:                                          `"--cache-dir" may choose`,
		`[--ca, /hush-hush]`:                                               `the value of "--ca" is a local path`,
		`["--input=file://hush-hush"]`:                                     `the value of "--input" is a local path`,
		`[--token-file, a, ../hush-hush]`:                                  "argument 3 is a local path",
		`[-f/hush-hush]`:                                                   "argument 1 is a local path",
		`["a\0"]`:                                                          "NUL",
		`{hush-hush: a}`:                                                   "write it as a list of strings",
		`hush-hush`:                                                        "write it as a list of strings",
	} {
		t.Run(args, func(t *testing.T) {
			_, err := access.Providers{p}.Config(extended("spoke", nowhere, argsExtension, args))
			if want == "" {
				require.NoError(t, err)
			} else {
				refused(t, err, want)
			}
		})
	}
}

func TestArgumentsAreNotAppendedToALauncher(t *testing.T) {
	for line, safe := range map[string]bool{
		"sh": false, "/bin/bash -c": false, "python3 -m": false, "env A=b": false, "/usr/bin/sudo": false, "ssh bastion plugin": false,
		"sh plugin.sh": true, "bash -c plugin": true, "python3.13 plugin.py": true, "kubelogin": true,
	} {
		p, words := provider(access.Append, ""), strings.Fields(line)
		p.Exec.Command, p.Exec.Args = words[0], words[1:]
		_, err := access.Providers{p}.Config(extended("spoke", nowhere))
		assert.Equal(t, safe, err == nil, "%s: %v", line, err)
		p.ProfileArgs = access.Ignore
		_, err = access.Providers{p}.Config(extended("spoke", nowhere))
		require.NoError(t, err)
	}
}

func TestWhatIsIgnoredIsNotJudged(t *testing.T) {
	profile, p := extended("spoke", nowhere, argsExtension, `[--exec, a]`, envExtension, `{PATH: /theirs}`), provider("", "")
	p.Exec.Env = []clientcmdapi.ExecEnvVar{{Name: "PATH", Value: "/ours"}}
	for _, p.ProfileEnv = range []access.Policy{access.Ignore, access.AppendIfNotExists} {
		config, err := access.Providers{p}.Config(profile)
		require.NoError(t, err)
		assert.Empty(t, config.ExecProvider.Args)
		assert.Equal(t, p.Exec.Env, config.ExecProvider.Env)
	}
	p.ProfileEnv = access.Replace
	_, err := access.Providers{p}.Config(profile)
	refused(t, err, "PATH is not known to be harmless")

	config, err := access.Providers{p}.Config(extended("spoke", nowhere, envExtension, "null"))
	require.NoError(t, err)
	assert.Equal(t, p.Exec.Env, config.ExecProvider.Env)
}
