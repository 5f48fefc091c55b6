package eksmock

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// parameters are all that aws-iam-authenticator admits.
var parameters = []string{
	"Action", "Version", "X-Amz-Algorithm", "X-Amz-Credential", "X-Amz-Date", "X-Amz-Expires", "X-Amz-Security-Token", "X-Amz-Signature", "X-Amz-SignedHeaders",
}

// Verify holds a token to aws-iam-authenticator's format, and its signature to
// Signature Version 4 as STS would. It returns the access key that signed.
func (a *AWS) Verify(token, cluster string) (string, error) {
	encoded, prefixed := strings.CutPrefix(token, "k8s-aws-v1.")
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	if !prefixed || err != nil || len(token) > 4096 {
		return "", errors.New("not k8s-aws-v1. and unpadded base64url, within 4 KiB")
	}
	address, err := url.Parse(string(text))
	if err != nil || address.Scheme+"://"+address.Host+address.Path != a.server.URL+"/" {
		return "", errors.New("not a request to the root of STS")
	}
	query := address.Query()
	for name, values := range query {
		if !slices.Contains(parameters, name) || len(values) != 1 {
			return "", fmt.Errorf("parameter %s is unknown or repeated", name)
		}
	}
	for name, want := range map[string]string{
		"Action": "GetCallerIdentity", "Version": "2011-06-15", "X-Amz-Algorithm": "AWS4-HMAC-SHA256",
		"X-Amz-Expires": "60", "X-Amz-SignedHeaders": "host;x-k8s-aws-id", "X-Amz-Security-Token": Secret,
	} {
		if got := query.Get(name); got != want {
			return "", fmt.Errorf("%s is %q, not %q", name, got, want)
		}
	}
	signed, err := time.Parse("20060102T150405Z", query.Get("X-Amz-Date"))
	if err != nil || time.Since(signed).Abs() > 15*time.Minute {
		return "", errors.New("it has expired")
	}
	key, scope, _ := strings.Cut(query.Get("X-Amz-Credential"), "/")
	if scope != signed.Format("20060102")+"/"+a.region+"/sts/aws4_request" {
		return "", fmt.Errorf("its scope is %s", scope)
	}
	signature := query.Get("X-Amz-Signature")
	query.Del("X-Amz-Signature")
	request := fmt.Sprintf("GET\n/\n%s\nhost:%s\nx-k8s-aws-id:%s\n\nhost;x-k8s-aws-id\n%x", query.Encode(), address.Host, cluster, sha256.Sum256(nil))
	statement := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", query.Get("X-Amz-Date"), scope, sha256.Sum256([]byte(request)))
	digest := []byte("AWS4" + Secret + key)
	for _, part := range append(strings.Split(scope, "/"), statement) {
		mac := hmac.New(sha256.New, digest)
		mac.Write([]byte(part))
		digest = mac.Sum(nil)
	}
	if hex.EncodeToString(digest) != signature {
		return "", fmt.Errorf("it is not signed for cluster %s", cluster)
	}
	return key, nil
}
