package eksauth

import (
	"net/url"
	"regexp"
	"strings"
)

const regionPattern = `[a-z]+(?:-[a-z]+)+-\d+`

var (
	regionName = regexp.MustCompile(`^` + regionPattern + `$`)
	// The domains with "api" are those of IPv6 clusters.
	endpoint = regexp.MustCompile(`\.(` + regionPattern + `)\.(?:eks(?:-fips)?\.amazonaws\.com(?:\.cn)?|api\.aws|(?:api\.)?amazonwebservices\.com\.cn)$`)
)

// hostOf returns the one spelling of a server, or nothing if it is no URL.
func hostOf(server string) string {
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	address, err := url.Parse(server)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(address.Host), ":443"), ".")
}

func regionOf(host string) string {
	if match := endpoint.FindStringSubmatch(host); match != nil {
		return match[1]
	}
	return ""
}
