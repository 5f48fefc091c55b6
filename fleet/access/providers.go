package access

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/corbel-sdk/corbel/internal/valid"
)

// Providers are the credential plugins that profiles may use. Of those that a
// profile offers, the first here is taken.
type Providers []Provider

// A Provider is an entry of the provider file.
type Provider struct {
	// Name is what a profile's status.accessProviders calls it.
	Name string `json:"name"`
	// Exec is the plugin. Command and APIVersion are required. A command with a
	// slash is relative to the working directory, and any other is found on PATH.
	Exec clientcmdapi.ExecConfig `json:"execConfig"`
	// ProfileArgs is Ignore or Append. Empty means Ignore.
	ProfileArgs Policy `json:"profileSourcedCLIArgsPolicy,omitempty"`
	// ProfileEnv is Ignore, AppendIfNotExists or Replace. Empty means Ignore.
	ProfileEnv Policy `json:"profileSourcedEnvVarsPolicy,omitempty"`
	// AllowFromProfile names the variables and flags that a profile is trusted with
	// although they could choose a file or a command, such as "AWS_PROFILE" or
	// "--config". It may also hold "insecure-skip-tls-verify". Upstream ignores it.
	AllowFromProfile []string `json:"allowFromProfile,omitempty"`
}

// A Policy says what becomes of the arguments or variables in a profile.
type Policy string

const (
	// Ignore drops them.
	Ignore Policy = "Ignore"
	// Append puts the profile's arguments after the provider's.
	Append Policy = "Append"
	// AppendIfNotExists adds the variables that the provider does not set.
	AppendIfNotExists Policy = "AppendIfNotExists"
	// Replace adds the profile's variables, in place of the provider's if need be.
	Replace Policy = "Replace"
)

// Names returns the providers' names, in order. It is nil only for nil Providers.
func (p Providers) Names() []string {
	if p == nil {
		return nil
	}
	names := make([]string, len(p))
	for i, provider := range p {
		names[i] = provider.Name
	}
	return names
}

// validate names fields as the provider file does.
func (p Providers) validate() error {
	var errs valid.Errors
	root, names := field.NewPath("providers"), p.Names()
	if len(p) == 0 {
		errs.Required(root, "list a provider, with its name and execConfig")
	}
	for i, provider := range p {
		at := root.Index(i)
		errs.Text(at.Child("name"), provider.Name, "use the name in the profiles' status.accessProviders")
		if provider.Name != "" && slices.Index(names, provider.Name) < i {
			errs.Invalid(at.Child("name"), provider.Name, "an earlier provider has this name, so this one would never be used; remove one")
		}
		provider.validate(&errs, at)
	}
	return errs.Err()
}

func (p Provider) validate(errs *valid.Errors, at *field.Path) {
	exec := at.Child("execConfig")
	errs.Text(exec.Child("command"), p.Exec.Command, "name the plugin's program")
	valid.RequiredOneOf(errs, exec.Child("apiVersion"), p.Exec.APIVersion, "client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")
	valid.OneOf(errs, exec.Child("interactiveMode"), p.Exec.InteractiveMode,
		clientcmdapi.NeverExecInteractiveMode, clientcmdapi.IfAvailableExecInteractiveMode, clientcmdapi.AlwaysExecInteractiveMode)
	for i, variable := range p.Exec.Env {
		if variable.Name == "" || strings.Contains(variable.Name, "=") {
			errs.Required(exec.Child("env").Index(i).Child("name"), "give the variable's name here, and its value in value")
		}
	}
	valid.OneOf(errs, at.Child("profileSourcedCLIArgsPolicy"), p.ProfileArgs, Ignore, Append)
	valid.OneOf(errs, at.Child("profileSourcedEnvVarsPolicy"), p.ProfileEnv, Ignore, AppendIfNotExists, Replace)
	if p.ProfileArgs == Append && launches(p.Exec) {
		errs.Invalid(at.Child("profileSourcedCLIArgsPolicy"), p.ProfileArgs,
			"%s runs what its arguments say, so a profile could choose the command; make the plugin itself the command", p.Exec.Command)
	}
}
