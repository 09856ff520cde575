package helm

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"text/template"
)

const (
	digits  = "0123456789"
	letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	// Quotes and YAML's indicators are left out: a roll that broke the output would break it every time.
	ascii = letters + digits + "$()+/;^_"
)

// randomFuncs replaces each template function that draws on randomness with one that rolls the dice.
func (d *dice) randomFuncs() template.FuncMap {
	return template.FuncMap{
		"randAlphaNum": func(n int) string { return d.text(letters+digits, n) },
		"randAlpha":    func(n int) string { return d.text(letters, n) },
		"randNumeric":  func(n int) string { return d.text(digits, n) },
		"randAscii":    func(n int) string { return d.text(ascii, n) },
		"randBytes":    func(n int) string { return base64.StdEncoding.EncodeToString(d.roll("randBytes", n).bytes(n)) },
		"randInt":      d.randInt,
		"uuidv4":       d.uuid,
		"shuffle":      d.shuffle,
		"bcrypt":       d.bcrypt,
		"htpasswd":     d.htpasswd,
		"encryptAES":   d.encryptAES,

		"genPrivateKey":            d.privateKey,
		"genCA":                    d.authority,
		"genCAWithKey":             d.authorityWithKey,
		"genSelfSignedCert":        d.selfSigned,
		"genSelfSignedCertWithKey": d.selfSignedWithKey,
		"genSignedCert":            d.signed,
		"genSignedCertWithKey":     d.signedWithKey,
	}
}

func (d *dice) randInt(low, high int) (int, error) {
	if high <= low {
		return 0, errors.New("the upper bound must be above the lower")
	}
	return low + d.roll("randInt", low, high).below(high-low), nil
}

func (d *dice) uuid() string {
	b := d.roll("uuidv4").bytes(16)
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (d *dice) shuffle(text string) string {
	s, runes := d.roll("shuffle", text), []rune(text)
	for i := len(runes) - 1; i > 0; i-- {
		j := s.below(i + 1)
		runes[i], runes[j] = runes[j], runes[i]
	}
	return string(runes)
}

// bcrypt has the shape of a bcrypt hash and changes with the password, but verifies none.
func (d *dice) bcrypt(password string) string {
	return "$2a$10$" + d.roll("bcrypt", password).text("./"+letters+digits, 53)
}

func (d *dice) htpasswd(user, password string) string {
	if strings.Contains(user, ":") {
		return "invalid username: " + user
	}
	return user + ":" + d.bcrypt(password)
}

// encryptAES really encrypts, so that decryptAES can undo it; only the initialisation vector is rolled.
func (d *dice) encryptAES(password, plain string) (string, error) {
	if plain == "" {
		return "", nil
	}
	var key [32]byte
	copy(key[:], password)
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return "", err
	}
	pad := aes.BlockSize - len(plain)%aes.BlockSize
	body := append([]byte(plain), bytes.Repeat([]byte{byte(pad)}, pad)...)
	vector := d.roll("encryptAES", password, plain).bytes(aes.BlockSize)
	cipher.NewCBCEncrypter(block, vector).CryptBlocks(body, body)
	return base64.StdEncoding.EncodeToString(append(vector, body...)), nil
}
