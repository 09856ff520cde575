package helm

import (
	"encoding/base64"
	"encoding/pem"
	"errors"
)

// Keys and certificates in goldens are PEM blocks of rolled bytes. They change with every argument, cost
// nothing, open no door, and do not depend on how a Go release encodes X.509.

type certificate struct{ Cert, Key string }

func (d *dice) pemBlock(label string, args ...any) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: d.roll(label, args...).bytes(96)}))
}

func (d *dice) privateKey(algorithm string) string {
	switch algorithm {
	case "", "rsa":
		return d.pemBlock("RSA PRIVATE KEY")
	case "dsa":
		return d.pemBlock("DSA PRIVATE KEY")
	case "ecdsa":
		return d.pemBlock("EC PRIVATE KEY")
	case "ed25519":
		return d.pemBlock("PRIVATE KEY")
	}
	return "Unknown type " + algorithm
}

func (d *dice) certify(key string, subject ...any) certificate {
	return certificate{Cert: d.pemBlock("CERTIFICATE", append(subject, key)...), Key: key}
}

func (d *dice) authority(name string, days int) certificate {
	return d.authorityWithKey(name, days, d.privateKey("rsa"))
}

func (d *dice) authorityWithKey(name string, days int, key string) certificate {
	return d.certify(key, name, days)
}

func (d *dice) selfSigned(name string, ips, hosts []any, days int) certificate {
	return d.selfSignedWithKey(name, ips, hosts, days, d.privateKey("rsa"))
}

func (d *dice) selfSignedWithKey(name string, ips, hosts []any, days int, key string) certificate {
	return d.certify(key, name, ips, hosts, days)
}

func (d *dice) signed(name string, ips, hosts []any, days int, issuer certificate) certificate {
	return d.signedWithKey(name, ips, hosts, days, issuer, d.privateKey("rsa"))
}

func (d *dice) signedWithKey(name string, ips, hosts []any, days int, issuer certificate, key string) certificate {
	return d.certify(key, name, ips, hosts, days, issuer.Cert)
}

// buildCustomCert accepts rolled blocks, which Helm's own would refuse, as well as real ones.
func buildCustomCert(encodedCert, encodedKey string) (certificate, error) {
	cert, certErr := decodePEM(encodedCert)
	key, keyErr := decodePEM(encodedKey)
	return certificate{Cert: cert, Key: key}, errors.Join(certErr, keyErr)
}

func decodePEM(encoded string) (string, error) {
	text, err := base64.StdEncoding.DecodeString(encoded)
	if block, _ := pem.Decode(text); err != nil || block == nil {
		return "", errors.New("an argument is not a PEM block in base64")
	}
	return string(text), nil
}
