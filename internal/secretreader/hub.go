package secretreader

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/corbel-sdk/corbel/internal/kubeconfig"
)

// nested is set for the hub's own plugin. If that is this program, each run would start another.
const nested = "CORBEL_SECRET_READER_NESTED"

// hub returns a client and its namespace. As upstream's plugin does, it prefers
// the pod's own cluster, unless a flag says otherwise.
func (p *Plugin) hub() (*corev1client.CoreV1Client, string, error) {
	if os.Getenv(nested) != "" {
		return nil, "", errors.New("the hub's credentials come from this plugin too; point --context at a context that reaches the hub without it")
	}
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.WarnIfAllMissing = p.kubeconfig, false
	file, err := kubeconfig.Load(rules)
	if err != nil {
		return nil, "", err
	}
	config, err := rest.InClusterConfig()
	if err != nil || p.kubeconfig != "" || p.context != "" {
		name := cmp.Or(p.context, file.CurrentContext)
		if name == "" {
			return nil, "", errors.New("no context is current, so there is no hub; give --kubeconfig or --context")
		}
		if config, err = kubeconfig.Context(rules, file, name); err != nil {
			return nil, "", fmt.Errorf("the hub's context %q: %w", name, err)
		}
	}
	if plugin := config.ExecProvider; plugin != nil {
		plugin.InteractiveMode = clientcmdapi.NeverExecInteractiveMode
		plugin.Env = append(plugin.Env, clientcmdapi.ExecEnvVar{Name: nested, Value: "1"})
	}
	namespace, _, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: p.context}).Namespace()
	if err != nil {
		namespace = "default"
	}
	client, err := corev1client.NewForConfig(config)
	return client, namespace, err
}
