package cilium

import (
	"net/netip"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/corbel-sdk/corbel/internal/custom"
)

var (
	bgpClusterKind = custom.Kind[bgpClusterSpec]{APIVersion: "cilium.io/v2", Name: "CiliumBGPClusterConfig"}
	peerConfigKind = custom.Kind[peerConfigSpec]{APIVersion: "cilium.io/v2", Name: "CiliumBGPPeerConfig"}
)

type bgpClusterSpec struct {
	NodeSelector *metav1.LabelSelector `json:"nodeSelector"`
	Instances    []bgpInstance         `json:"bgpInstances"`
}

type bgpInstance struct {
	Name     string        `json:"name"`
	LocalASN uint32        `json:"localASN"`
	Peers    []bgpPeerSpec `json:"peers"`
}

type bgpPeerSpec struct {
	Name          string     `json:"name"`
	PeerASN       uint32     `json:"peerASN"`
	PeerAddress   netip.Addr `json:"peerAddress,omitzero"`
	AutoDiscovery struct {
		Mode           string `json:"mode"`
		DefaultGateway struct {
			AddressFamily string `json:"addressFamily"`
		} `json:"defaultGateway"`
	} `json:"autoDiscovery,omitzero"`
	PeerConfigRef struct {
		Name string `json:"name"`
	} `json:"peerConfigRef"`
}

type peerConfigSpec struct {
	Families      []bgpFamily `json:"families"`
	AuthSecretRef string      `json:"authSecretRef,omitempty"`
	Multihop      uint8       `json:"ebgpMultihop,omitempty"`
	Transport     struct {
		PeerPort int32 `json:"peerPort"`
	} `json:"transport,omitzero"`
	Timers struct {
		Hold      int `json:"holdTimeSeconds,omitempty"`
		KeepAlive int `json:"keepAliveTimeSeconds,omitempty"`
	} `json:"timers,omitzero"`
	GracefulRestart struct {
		Enabled bool `json:"enabled"`
		Seconds int  `json:"restartTimeSeconds"`
	} `json:"gracefulRestart,omitzero"`
}

type bgpFamily struct {
	AFI            string                `json:"afi"`
	SAFI           string                `json:"safi"`
	Advertisements *metav1.LabelSelector `json:"advertisements"`
}

var advertisementKind = custom.Kind[advertisementSpec]{APIVersion: "cilium.io/v2", Name: "CiliumBGPAdvertisement"}

type advertisementSpec struct {
	Advertisements []advertisement `json:"advertisements"`
}

type advertisement struct {
	Type     string                `json:"advertisementType"`
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	Service  struct {
		Addresses []ServiceAddress `json:"addresses"`
	} `json:"service,omitzero"`
	Attributes attributesSpec `json:"attributes,omitzero"`
}

type attributesSpec struct {
	Communities struct {
		Standard []Community `json:"standard,omitempty"`
		Large    []Community `json:"large,omitempty"`
	} `json:"communities,omitzero"`
	LocalPreference uint32 `json:"localPreference,omitempty"`
}
