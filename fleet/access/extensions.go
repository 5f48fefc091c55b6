package access

import (
	"encoding/json"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/cluster-inventory-api/apis/v1alpha2"

	"github.com/corbel-sdk/corbel/internal/tree"
)

// The extensions of KEP-5339.
const (
	argsExtension = "clusterprofiles.multicluster.x-k8s.io/exec/additional-args"
	envExtension  = "clusterprofiles.multicluster.x-k8s.io/exec/additional-envs"
)

// extend adds to one cluster's plugin what its profile asks for and the policies admit.
func (p Provider) extend(plugin *clientcmdapi.ExecConfig, extensions []v1alpha2.NamedExtension) error {
	for _, extension := range extensions {
		var err error
		switch {
		case extension.Name == argsExtension && p.ProfileArgs == Append:
			err = p.addArgs(plugin, extension.Extension)
		case extension.Name == envExtension && (p.ProfileEnv == AppendIfNotExists || p.ProfileEnv == Replace):
			err = p.addEnv(plugin, extension.Extension)
		}
		if err != nil {
			return fmt.Errorf("extension %s: %w", extension.Name, err)
		}
	}
	return nil
}

func (p Provider) addArgs(plugin *clientcmdapi.ExecConfig, extension runtime.RawExtension) error {
	args, err := decode[[]string](extension, "a list of strings")
	if err != nil {
		return err
	}
	plugin.Args = append(plugin.Args, args...)
	return p.checkArgs(args)
}

// addEnv keeps a fixed order, since client-go would run the plugin anew for each other.
func (p Provider) addEnv(plugin *clientcmdapi.ExecConfig, extension runtime.RawExtension) error {
	variables, err := decode[map[string]string](extension, "a map of names to strings")
	if err != nil {
		return err
	}
	for _, name := range tree.Keys(variables) {
		same := func(variable clientcmdapi.ExecEnvVar) bool { return variable.Name == name }
		if p.ProfileEnv == AppendIfNotExists && slices.ContainsFunc(plugin.Env, same) {
			continue
		}
		if err := p.checkVariable(name, variables[name]); err != nil {
			return err
		}
		plugin.Env = append(slices.DeleteFunc(plugin.Env, same), clientcmdapi.ExecEnvVar{Name: name, Value: variables[name]})
	}
	return nil
}

// decode reads an extension as YAML, as upstream does. The parser's error would quote the values.
func decode[T any](extension runtime.RawExtension, want string) (value T, err error) {
	data := extension.Raw
	if data == nil {
		data, err = json.Marshal(extension)
	}
	if err != nil || yaml.Unmarshal(data, &value) != nil {
		return value, fmt.Errorf("it cannot be read; write it as %s", want)
	}
	return value, nil
}
