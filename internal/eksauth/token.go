package eksauth

import (
	"context"
	"encoding/base64"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
)

// STS honours a signed request for 15 minutes, whatever X-Amz-Expires says. The
// client is told a minute less.
const lifetime = 14 * time.Minute

// sign makes a token: a request for the caller's identity, signed for one
// cluster, which that cluster sends to STS. Nothing is sent from here.
func sign(ctx context.Context, client *sts.Client, cluster string, identity aws.Credentials) (*authv1.ExecCredentialStatus, error) {
	expires := time.Now().Add(lifetime)
	if identity.CanExpire && identity.Expires.Before(expires) {
		expires = identity.Expires
	}
	request, err := sts.NewPresignClient(client).PresignGetCallerIdentity(ctx, &sts.GetCallerIdentityInput{},
		sts.WithPresignClientFromClientOptions(sts.WithAPIOptions(
			smithyhttp.SetHeaderValue("x-k8s-aws-id", cluster), smithyhttp.SetHeaderValue("X-Amz-Expires", "60"))))
	if err != nil {
		return nil, fmt.Errorf("sign the token of %s: %s", cluster, brief(err))
	}
	return &authv1.ExecCredentialStatus{
		Token:               "k8s-aws-v1." + base64.RawURLEncoding.EncodeToString([]byte(request.URL)),
		ExpirationTimestamp: &metav1.Time{Time: expires},
	}, nil
}
