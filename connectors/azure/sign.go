package azure

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// copyGrantLife allows for a clock that is some minutes off.
const copyGrantLife = time.Hour

func (a *account) sign(lines ...string) string {
	mac := hmac.New(sha256.New, a.key)
	mac.Write([]byte(strings.Join(lines, "\n")))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// canonical returns the lines that Shared Key authorization signs.
func (a *account) canonical(request *http.Request) []string {
	header := request.Header.Clone()
	if request.ContentLength > 0 {
		header.Set("Content-Length", strconv.FormatInt(request.ContentLength, 10))
	}
	lines := []string{request.Method}
	for _, name := range []string{
		"Content-Encoding", "Content-Language", "Content-Length", "Content-MD5", "Content-Type", "Date",
		"If-Modified-Since", "If-Match", "If-None-Match", "If-Unmodified-Since", "Range",
	} {
		lines = append(lines, header.Get(name))
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if strings.HasPrefix(name, "X-Ms-") {
			lines = append(lines, strings.ToLower(name)+":"+header.Get(name))
		}
	}
	lines = append(lines, "/"+a.name+request.URL.EscapedPath())
	query := request.URL.Query()
	for _, name := range slices.Sorted(maps.Keys(query)) {
		lines = append(lines, name+":"+query.Get(name))
	}
	return lines
}

// mayRead returns a shared access signature with which the server can read the source of a copy, given as container/name.
func (a *account) mayRead(blob string) url.Values {
	const read, oneBlob = "r", "b"
	expiry := time.Now().Add(copyGrantLife).UTC().Format(time.RFC3339)
	// The empty lines are restrictions and overrides that it does not have.
	signature := a.sign(read, "", expiry, "/blob/"+a.name+"/"+blob, "", "", "", apiVersion, oneBlob, "", "", "", "", "", "", "")
	return url.Values{"sv": {apiVersion}, "sr": {oneBlob}, "sp": {read}, "se": {expiry}, "sig": {signature}}
}
