#!/bin/bash
# Record OUTDIR/server.nettrace.  Usage: DOTNET_ROOT=DIR [SCALE=N] record-dotnet.sh OUTDIR
#
# It takes 4 seconds for each unit of SCALE; SCALE=10 gives well over 100 MB.
# DOTNET_ROOT holds a .NET SDK; in conda-forge's dotnet-sdk that is lib/dotnet.
# The compiler is called directly, so nothing is restored or downloaded.
set -euo pipefail

src=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?usage: record-dotnet.sh OUTDIR}/bin"
cd "$1"
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1

compilers=("${DOTNET_ROOT:?name the folder of a .NET SDK}"/sdk/*/Roslyn/bincore/csc.dll)
packs=("$DOTNET_ROOT"/packs/Microsoft.NETCore.App.Ref/*)
references=("${packs[-1]}"/ref/*/*.dll)
"$DOTNET_ROOT/dotnet" "${compilers[-1]}" -nologo -nostdlib -optimize+ \
	"${references[@]/#/-r:}" -out:bin/Server.dll "$src/Server.cs"
printf '{"runtimeOptions":{"framework":{"name":"Microsoft.NETCore.App","version":"%s"}}}\n' \
	"${packs[-1]##*/}" >bin/Server.runtimeconfig.json

DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputStreaming=1 DOTNET_EventPipeCircularMB=1024 \
	DOTNET_EventPipeOutputPath=server.nettrace \
	DOTNET_EventPipeConfig=Microsoft-DotNETCore-SampleProfiler:0:5,Microsoft-Windows-DotNETRuntime:0x28019:5 \
	"$DOTNET_ROOT/dotnet" bin/Server.dll 128 $((4 * ${SCALE:-1}))
ls -l server.nettrace
