package yamldoc

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// clean returns UTF-8 with no byte order mark and with Unix line ends.
func clean(data []byte) (string, error) {
	var decoder transform.Transformer
	switch { // YAML starts with an ASCII character, which gives away UTF-16 that has no mark.
	case len(data) < 2:
	case data[0] != 0 && data[1] == 0, data[0] == 0xff && data[1] == 0xfe:
		decoder = unicode.BOMOverride(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder())
	case data[0] == 0 && data[1] != 0, data[0] == 0xfe && data[1] == 0xff:
		decoder = unicode.BOMOverride(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder())
	}
	var err error
	if decoder != nil {
		data, _, err = transform.Bytes(decoder, data)
	}
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("not UTF-8 or UTF-16 text; save it as UTF-8")
	}
	data = bytes.TrimSuffix(data, []byte("\x1a")) // the end-of-file mark of DOS
	if !bytes.Contains(data, []byte("\r")) && !bytes.Contains(data, []byte(byteOrderMark)) {
		return string(data), nil
	}
	var text strings.Builder
	text.Grow(len(data))
	for i, last := 0, byte('\n'); i < len(data); i++ {
		switch b := data[i]; {
		case b == '\r' && i+1 < len(data) && data[i+1] == '\n':
		case last == '\n' && bytes.HasPrefix(data[i:], []byte(byteOrderMark)): // Files may have been joined with their marks on.
			i += len(byteOrderMark) - 1
		default:
			if last = b; b == '\r' {
				last = '\n'
			}
			text.WriteByte(last)
		}
	}
	return text.String(), nil
}

const byteOrderMark = "\ufeff"
