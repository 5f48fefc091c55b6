// Package eksauth makes the bearer token of an EKS cluster from its endpoint.
// Only cmd/corbel-eks-auth imports it, so that nothing else links the AWS SDK.
package eksauth

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"github.com/corbel-sdk/corbel/internal/execplugin"
)

// Plugin takes its AWS identity from the SDK's usual variables and files.
type Plugin struct {
	name, region, role, cacheDir string
}

// Flags declares the command line.
func (p *Plugin) Flags(flags *flag.FlagSet) {
	flags.StringVar(&p.name, "cluster-name", "", "the cluster's `name` in EKS (default: found by its endpoint)")
	flags.StringVar(&p.region, "region", "", "the cluster's `region` (default: its endpoint's)")
	flags.StringVar(&p.role, "role-arn", "", "a role to assume first, by its `ARN`")
	flags.StringVar(&p.cacheDir, "cache-dir", "", "the `folder` for the names found (default: corbel/eks in the user's cache)")
}

// Credentials returns a token for the cluster.
func (p *Plugin) Credentials(ctx context.Context, cluster *authv1.Cluster) (*authv1.ExecCredentialStatus, error) {
	var host string
	if cluster != nil {
		host = hostOf(cluster.Server)
	}
	region := cmp.Or(p.region, regionOf(host))
	switch {
	case cluster == nil && (p.name == "" || region == ""):
		return nil, fmt.Errorf("%w, or give --cluster-name and --region", execplugin.ErrNoCluster)
	case region == "" || host == "" && p.name == "":
		return nil, fmt.Errorf("the server %q is no EKS endpoint; use the cluster's own, or give --cluster-name and --region", host)
	case !regionName.MatchString(region):
		return nil, fmt.Errorf("--region %q is no region; give one such as eu-west-1", region)
	}
	settings, identity, err := p.signIn(ctx, region)
	if err != nil {
		return nil, fmt.Errorf("get AWS credentials: %s; check AWS_PROFILE, or sign in again", brief(err))
	}
	name := p.name
	if name == "" {
		if name, err = find(ctx, eks.NewFromConfig(settings), cacheOf(p.cacheDir, region), host); err != nil {
			return nil, fmt.Errorf("find the cluster at %s in %s: %w", host, region, err)
		}
	}
	return sign(ctx, sts.NewFromConfig(settings), name, identity)
}

func (p *Plugin) signIn(ctx context.Context, region string) (aws.Config, aws.Credentials, error) {
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(region))
	if err != nil {
		return settings, aws.Credentials{}, err
	}
	if p.role != "" {
		// The session has the name that "aws eks get-token" gives it, which a trust policy may ask for.
		settings.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(settings), p.role,
			func(o *stscreds.AssumeRoleOptions) { o.RoleSessionName = "EKSGetTokenAuth" }))
	}
	identity, err := settings.Credentials.Retrieve(ctx)
	return settings, identity, err
}

// brief leaves out what may hold a secret. After its first line, AWS's answer to
// a bad signature repeats the request, session token and all.
func brief(err error) string {
	if _, is := errors.AsType[*processcreds.ProviderError](err); is {
		return "the profile's credential_process gave none"
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}
