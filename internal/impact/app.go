package impact

// Deployer is what applies the apps of a repository.
type Deployer string

// The deployers, as sentences name them.
const (
	Flux   Deployer = "Flux"
	ArgoCD Deployer = "Argo CD"
)

// App says how a deployer applies one Input. Each text is a clause that a plan shows; "" means no.
type App struct {
	Deployer Deployer
	// Name is such as "HelmRelease web/shop".
	Name string
	// Keeps says why an object that leaves the app stays in the cluster.
	Keeps string
	// Uninstalls says why the old objects are deleted, even those that the new side has too.
	Uninstalls string
	// Forces says why an object that cannot be updated is recreated with nobody's help.
	Forces string
	// ClientSide is set if its objects are applied client-side, unless one asks otherwise.
	ClientSide bool
	// Overwrites is set if it puts each object in the place of the live one, as with Argo CD's Replace=true.
	Overwrites bool

	// IsRelease is set if Helm applies the objects. An upgrade then creates the new CRDs in crds/ with CreatesCRDs,
	// and adopts an object that is in its way with TakesOwnership.
	IsRelease, CreatesCRDs, TakesOwnership bool
}
