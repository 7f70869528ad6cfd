package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the linker when an archive is made.
var release string

func version() string {
	build := release
	if info, ok := debug.ReadBuildInfo(); ok && build == "" {
		build = info.Main.Version
	}
	return fmt.Sprintf("%s (%s, %s/%s)", build, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the build", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Fprintln(a.stdout, "orchestrator", version()) },
	}
}
