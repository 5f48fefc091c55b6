package rollout_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/corbel-sdk/corbel"
	"github.com/corbel-sdk/corbel/deploy"
	"github.com/corbel-sdk/corbel/fleet"
	"github.com/corbel-sdk/corbel/fleet/rollout"
	"github.com/corbel-sdk/corbel/internal/apiserver"
)

type source func(ctx context.Context, cluster string) (*rest.Config, error)

func (s source) Config(ctx context.Context, cluster string) (*rest.Config, error) {
	return s(ctx, cluster)
}

func configs(byName map[string]*rest.Config) source {
	return func(_ context.Context, cluster string) (*rest.Config, error) {
		if byName[cluster] == nil {
			return nil, errors.New("no such context")
		}
		return byName[cluster], nil
	}
}

func settings(name, value string) corbel.Block {
	return corbel.YAML{Name: name, Text: fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default}, data: {value: '%s'}}", name, value)}
}

func fleetOf(blocks []corbel.Block, names ...string) fleet.Fleet {
	f := fleet.Fleet{Groups: []fleet.Group{{Selector: corbel.All(), Blocks: blocks}}}
	for _, name := range names {
		f.Members = append(f.Members, fleet.Member{Cluster: corbel.Cluster{Name: name}})
	}
	return f
}

func outcomes(result *rollout.Result) (lines []string) {
	for _, c := range result.Clusters {
		lines = append(lines, fmt.Sprint(c.Wave, " ", c.Name, " ", c.Outcome))
	}
	return lines
}

// reading fills a ConfigMap from another cluster's.
type reading struct{ cluster string }

func (r reading) Render(s *corbel.Scope) error {
	value := func(name string) corbel.FieldRef {
		return corbel.FieldRef{Of: corbel.Ref{Kind: "ConfigMap", Namespace: "default", Name: name}, Path: "data.value"}
	}
	s.Defer(corbel.Deferred{Into: value("theirs"), From: value("own"), Cluster: r.cluster})
	return errors.Join(settings("theirs", "").Render(s), settings("own", "of "+s.Facts().Name).Render(s))
}

func TestOnRealServers(t *testing.T) {
	east, west := apiserver.New(t), apiserver.New(t)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer silent.Close()
	stranger := rest.AnonymousClientConfig(west.Config)
	access := configs(map[string]*rest.Config{"east": east.Config, "west": west.Config, "silent": {Host: silent.URL}, "stranger": stranger})
	valueIn := func(server *apiserver.Server, name string) string {
		found, err := kubernetes.NewForConfigOrDie(server.Config).CoreV1().ConfigMaps("default").Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return "absent"
		}
		return found.Data["value"]
	}

	t.Run("a cluster fails alone, and stops the next wave", func(t *testing.T) {
		f := fleetOf([]corbel.Block{settings("waves", "1")}, "west", "silent", "stranger", "unknown", "east")
		f.Waves = []fleet.Wave{{Name: "first", Selector: fleet.Named("east", "silent", "stranger", "unknown"), Concurrency: 1}}
		options := rollout.Options{Access: access, ConnectTimeout: 3 * time.Second}
		result, err := rollout.Apply(t.Context(), f, options)
		require.ErrorIs(t, err, rollout.ErrUnreachable)
		assert.Equal(t, []string{"first silent failed", "first stranger failed", "first unknown failed", "first east succeeded", "rest west not-started"}, outcomes(result))
		assert.True(t, deploy.Retryable(result.Cluster("silent").Err))
		assert.Equal(t, []string{"1", "absent"}, []string{valueIn(east, "waves"), valueIn(west, "waves")})
		text, err := json.Marshal(result.Cluster("unknown"))
		require.NoError(t, err)
		assert.JSONEq(t, `{"name": "unknown", "wave": "first", "outcome": "failed", "result": {"changes": []}, "error": "the cluster cannot be reached: no such context"}`, string(text))

		options.Only = fleet.Named("unknown", "east", "west")
		result, err = rollout.Plan(t.Context(), f, options)
		require.Error(t, err)
		assert.Equal(t, []string{"first unknown failed", "first east succeeded", "rest west succeeded"}, outcomes(result))
		assert.Equal(t, []bool{false, true}, []bool{result.Cluster("east").Result.Changed(), result.Cluster("west").Result.Changed()})
		assert.Equal(t, "absent", valueIn(west, "waves"))
	})

	t.Run("an error in the last wave is found before the first", func(t *testing.T) {
		f := fleetOf([]corbel.Block{settings("checked", "1")}, "east", "west")
		f.Waves = []fleet.Wave{{Name: "first", Selector: fleet.Named("east")}}
		f.Members[1].Cluster.Blocks = []corbel.Block{corbel.YAML{Text: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, dat: {}}"}}
		result, err := rollout.Apply(t.Context(), f, rollout.Options{Access: access})
		require.ErrorIs(t, err, deploy.ErrFindings)
		assert.Equal(t, []string{"first east not-started", "rest west failed"}, outcomes(result))
		assert.Equal(t, "absent", valueIn(east, "checked"))
	})

	t.Run("clusters that read from each other go together", func(t *testing.T) {
		f := fleetOf(nil, "east", "west")
		f.Members[0].Cluster.Blocks, f.Members[1].Cluster.Blocks = []corbel.Block{reading{"west"}}, []corbel.Block{reading{"east"}}
		told := map[string]bool{}
		_, err := rollout.Apply(t.Context(), f, rollout.Options{
			Access: access, Concurrency: 1, Deploy: deploy.Options{Timeout: time.Minute}, OnEvent: func(cluster string, _ deploy.Event) { told[cluster] = true },
		})
		require.NoError(t, err)
		assert.Equal(t, []string{"of west", "of east"}, []string{valueIn(east, "theirs"), valueIn(west, "theirs")})
		assert.Len(t, told, 2)
	})

	t.Run("credentials that lead to another member are refused", func(t *testing.T) {
		_, err := rollout.Apply(t.Context(), fleetOf([]corbel.Block{settings("swapped", "1")}, "east"), rollout.Options{Access: configs(map[string]*rest.Config{"east": west.Config})})
		require.ErrorIs(t, err, deploy.ErrWrongCluster)
	})

	t.Run("a cluster that is never ready has its time", func(t *testing.T) {
		f := fleetOf([]corbel.Block{corbel.YAML{Text: `{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: default}, spec: {containers: [{name: a, image: a:1}]}}`}}, "east")
		_, err := rollout.Apply(t.Context(), f, rollout.Options{Access: access, ClusterTimeout: 3 * time.Second})
		require.ErrorContains(t, err, "it was not done in 3s")
	})
}

func TestConcurrencyIsBoundedAndUsed(t *testing.T) {
	const bound = 3
	var lock sync.Mutex
	var running, most int
	var once sync.Once
	full := make(chan struct{})
	access := source(func(context.Context, string) (*rest.Config, error) {
		lock.Lock()
		if running++; running == bound {
			once.Do(func() { close(full) })
		}
		most = max(most, running)
		lock.Unlock()
		<-full
		return nil, errors.New("down")
	})
	result, _ := rollout.Apply(t.Context(), fleetOf(nil, "a", "b", "c", "d", "e", "f", "g", "h"), rollout.Options{Access: access, Concurrency: bound, OnCluster: func(rollout.Cluster) {
		lock.Lock()
		defer lock.Unlock()
		running--
	}})
	assert.Equal(t, bound, most)
	assert.Equal(t, rollout.Failed, result.Cluster("h").Outcome)
}

func TestAnEndedContextStartsNoMore(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result, err := rollout.Apply(ctx, fleetOf(nil, "a"), rollout.Options{Access: configs(nil)})
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, []string{"rest a not-started"}, outcomes(result))
}

func TestBadOptions(t *testing.T) {
	for want, options := range map[string]rollout.Options{
		"Concurrency": {Concurrency: -1}, "ConnectTimeout": {ConnectTimeout: -1}, "ClusterTimeout": {ClusterTimeout: -1}, "chooses no member": {Only: fleet.Named("z")},
	} {
		result, err := rollout.Status(t.Context(), fleetOf(nil, "a"), options)
		require.ErrorIs(t, err, deploy.ErrInput)
		require.ErrorContains(t, err, want)
		assert.Empty(t, result.Clusters)
	}
}
