package eksauth

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"golang.org/x/sync/errgroup"
)

// describing is how many clusters are asked about at once.
const describing = 8

// find returns the name of the cluster at a host. A remembered name is checked
// first, since a cluster can be made again under it.
func find(ctx context.Context, client *eks.Client, remembered cache, host string) (string, error) {
	if name := remembered.read()[host]; name != "" {
		if now, err := describe(ctx, client, name); err == nil && now == host {
			return name, nil
		}
	}
	var names []string
	for pages := eks.NewListClustersPaginator(client, &eks.ListClustersInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return "", fmt.Errorf("%s; allow eks:ListClusters, or give --cluster-name", brief(err))
		}
		names = append(names, page.Clusters...)
	}

	// One that cannot be described may be another team's, so it stops nothing.
	hosts := make([]string, len(names))
	var group errgroup.Group
	group.SetLimit(describing)
	for i, name := range names {
		group.Go(func() (err error) {
			hosts[i], err = describe(ctx, client, name)
			return err
		})
	}
	failure := group.Wait()
	found := map[string]string{}
	for i, name := range names {
		if hosts[i] != "" {
			found[hosts[i]] = name
		}
	}
	remembered.update(host, found)
	switch {
	case found[host] != "":
		return found[host], nil
	case failure != nil:
		return "", fmt.Errorf("not every cluster could be described: %s; allow eks:DescribeCluster, or give --cluster-name", brief(failure))
	}
	return "", fmt.Errorf("none of the account's %d clusters there has that endpoint; check that AWS_PROFILE or --role-arn is for the cluster's account", len(names))
}

// describe returns a cluster's host. One that is gone, or still being made, has none.
func describe(ctx context.Context, client *eks.Client, name string) (string, error) {
	answer, err := client.DescribeCluster(ctx, &eks.DescribeClusterInput{Name: &name})
	if _, gone := errors.AsType[*types.ResourceNotFoundException](err); gone {
		return "", nil
	}
	if err != nil || answer.Cluster == nil {
		return "", err
	}
	return hostOf(aws.ToString(answer.Cluster.Endpoint)), nil
}
