// Command outsider uses goldpin as another module would: it checks the goldens in the working directory, plans, and makes
// a dry run of a release. Its test builds it outside this module, where it can import nothing internal.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/goldpin/goldpin/golden"
	"github.com/goldpin/goldpin/release"
	"github.com/goldpin/goldpin/schema"
)

func main() {
	// A child has no environment, so whether to serve it depends on the program's name.
	if strings.HasSuffix(os.Args[0], "-serving") {
		release.ServeChild()
	}
	log.SetFlags(0)
	log.Println("started with", os.Args[1:])
	flag.VisitAll(func(f *flag.Flag) { log.Println("has the flag", f.Name) })
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	config, err := schema.Load(schema.ConfigFile)
	if err != nil {
		return err
	}
	checked, err := golden.Check(ctx, golden.Request{Config: config})
	if err != nil {
		return err
	}
	fmt.Println("check:", checked.Targets[0].Name, checked.Targets[0].Differences[0].State)

	checkout, err := release.OpenCheckout(ctx, config)
	if err != nil {
		return err
	}
	plans, err := release.MakePlans(ctx, release.PlanRequest{Config: config, Units: config.Units(), Checkout: checkout})
	if err != nil {
		return err
	}
	fmt.Println("plan:", plans[0].Current, "to", plans[0].Next, "because", plans[0].Reasons[0].Why)

	audience := release.Audience{Config: config}
	audience.Producer.Owner, audience.Producer.Name = "acme", "platform"
	if audience.Home, err = release.ConnectGitHub(os.Getenv("API_URL"), os.Getenv("TOKEN")); err != nil {
		return err
	}
	audience.Downstream = audience.Home
	result, err := release.Run(ctx, release.Request{Audience: audience, Units: config.Units(), Checkout: checkout, DryRun: true})
	if err != nil {
		return err
	}
	if err := result.Units[0].Err; err != nil {
		return err
	}
	fmt.Println("release:", result.Units[0].Proposal.Title)
	for _, consumer := range result.FollowUps.Consumers {
		fmt.Printf("follow-up: %s %s\n%s", consumer.Name, consumer.Outcome, consumer.Body)
	}
	return nil
}
