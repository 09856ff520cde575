package githubtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// AppID is the id of the server's one GitHub App.
const AppID = "4242"

// One key serves the whole process, as making it is slow.
var appKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

// AppKey returns the App's private key as GitHub hands it out.
func AppKey() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(appKey())}))
}

// Installation is where the App is installed.
type Installation struct {
	Scope     string // OWNER, or OWNER/NAME for one selected repository
	User      bool   // the owner is no organisation
	Suspended bool
}

// InstallApp installs the App, which may then do everything within the scope. Its tokens last an hour.
func (s *Server) InstallApp(installation Installation) {
	defer s.locked()()
	s.installations = append(s.installations, installation)
}

func (s *Server) appRoutes() {
	find := func(matches func(*http.Request, Installation) bool) func(*http.Request) reply {
		return func(r *http.Request) reply {
			if i := slices.IndexFunc(s.installations, func(in Installation) bool { return matches(r, in) }); i >= 0 {
				return ok(object{"id": i + 1})
			}
			return notFound()
		}
	}
	ofOwner := func(r *http.Request, in Installation) bool {
		owner, _, _ := strings.Cut(in.Scope, "/")
		return strings.EqualFold(owner, r.PathValue("owner"))
	}
	s.appRoute("GET /orgs/{owner}/installation", find(func(r *http.Request, in Installation) bool { return !in.User && ofOwner(r, in) }))
	s.appRoute("GET /users/{owner}/installation", find(ofOwner))
	s.appRoute("GET /repos/{owner}/{repo}/installation", find(func(r *http.Request, in Installation) bool {
		repo := s.names[strings.ToLower(r.PathValue("owner")+"/"+r.PathValue("repo"))]
		return repo != nil && (&account{Grant: Grant{Kind: App, Scope: in.Scope}}).covers(repo)
	}))
	s.appRoute("POST /app/installations/{id}/access_tokens", s.mint)
}

func (s *Server) mint(r *http.Request) reply {
	id, _ := strconv.Atoi(r.PathValue("id"))
	switch {
	case id < 1 || id > len(s.installations):
		return notFound()
	case s.installations[id-1].Suspended:
		return failure(http.StatusForbidden, "This installation has been suspended")
	}
	expires := s.options.Clock.Now().Add(time.Hour).Truncate(time.Second)
	return created(object{"token": s.issue(Grant{Kind: App, Scope: s.installations[id-1].Scope, Workflows: true, Expires: expires}), "expires_at": expires})
}

// appRoute adds an endpoint that takes the App's own JWT.
func (s *Server) appRoute(pattern string, handle func(*http.Request) reply) {
	s.handle(pattern, func(w http.ResponseWriter, r *http.Request) {
		var claims jwt.RegisteredClaims
		parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithoutClaimsValidation())
		_, err := parser.ParseWithClaims(tokenOf(r), &claims, func(*jwt.Token) (any, error) { return appKey().Public(), nil })
		switch now := s.options.Clock.Now(); {
		case err != nil:
			failure(http.StatusUnauthorized, "A JSON web token could not be decoded").send(w)
		case claims.Issuer != AppID:
			failure(http.StatusNotFound, "Integration not found").send(w)
		case !claims.VerifyIssuedAt(now, true):
			failure(http.StatusUnauthorized, "'Issued at' claim ('iat') must be an Integer representing a time in the past").send(w)
		case !claims.VerifyExpiresAt(now, true) || claims.ExpiresAt.After(now.Add(10*time.Minute)):
			failure(http.StatusUnauthorized, "'Expiration time' claim ('exp') must be in the next ten minutes").send(w)
		default:
			handle(r).send(w)
		}
	})
}
