package secretreader

import (
	"cmp"
	"errors"
	"fmt"

	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/tools/clientcmd"
)

// userOf returns the credentials written in a kubeconfig. It opens no file and
// runs no command that the kubeconfig names, since somebody else wrote it.
func userOf(data []byte, contextName string) (*authv1.ExecCredentialStatus, error) {
	file, err := clientcmd.Load(data)
	if err != nil {
		// The parser's error may quote the credentials.
		return nil, errors.New("it is no kubeconfig; store one that kubectl config view can read")
	}
	contextName = cmp.Or(contextName, file.CurrentContext)
	entry := file.Contexts[contextName]
	if entry == nil {
		return nil, fmt.Errorf("it has no context %q; set its current-context, or context in the profile's extension", contextName)
	}
	user := file.AuthInfos[entry.AuthInfo]
	if user == nil {
		return nil, fmt.Errorf("it has no user %q; add the user", entry.AuthInfo)
	}
	certificate, key := len(user.ClientCertificateData) > 0, len(user.ClientKeyData) > 0
	switch {
	case user.ClientCertificate != "" && !certificate || user.ClientKey != "" && !key:
		return nil, fmt.Errorf("user %q names files, which are never opened; inline them with kubectl config view --flatten", entry.AuthInfo)
	case certificate != key:
		return nil, fmt.Errorf("user %q has only one of client-certificate-data and client-key-data; give both", entry.AuthInfo)
	case !certificate && user.Token == "":
		return nil, fmt.Errorf("user %q has no token or client certificate written in it, and exec and tokenFile are never followed; write one in", entry.AuthInfo)
	}
	return &authv1.ExecCredentialStatus{Token: user.Token, ClientCertificateData: string(user.ClientCertificateData), ClientKeyData: string(user.ClientKeyData)}, nil
}
