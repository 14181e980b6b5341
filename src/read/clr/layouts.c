// The names and field layouts of the runtime's events. Traces do not carry them;
// they are defined by ClrEtwAll.man in dotnet/runtime.
#include <inttypes.h>

#include "base/cursor.h"
#include "base/text.h"
#include "read/clr/clr.h"

// A layout is a list of `Name:type`. The types 1, 2, 4 and 8 are numbers of so
// many bytes; w, x and p are hex of 4 bytes, 8 bytes and a pointer's size; s is a
// UTF-16 string, g a GUID and d a double. Later versions only append fields.
struct layout {
	const char *name;
	const char *fields;
	const char *version_0_fields; // where that version is not a prefix of the others
};

#define INSTANCE "ClrInstanceID:2 "
#define METHOD                                                                                     \
	"MethodID:x ModuleID:x MethodStartAddress:x MethodSize:4 MethodToken:w MethodFlags:w "
#define METHOD_NAMES "MethodNamespace:s MethodName:s MethodSignature:s "
#define METHOD_BRIEF METHOD INSTANCE "ReJITID:8"
#define METHOD_VERBOSE METHOD METHOD_NAMES INSTANCE "ReJITID:8"
#define MODULE_PATHS "ModuleFlags:w Reserved1:4 ModuleILPath:s ModuleNativePath:s " INSTANCE
#define DOMAIN_MODULE "ModuleID:x AssemblyID:x AppDomainID:x " MODULE_PATHS
#define MODULE                                                                                     \
	"ModuleID:x AssemblyID:x " MODULE_PATHS                                                    \
	"ManagedPdbSignature:g ManagedPdbAge:4 ManagedPdbBuildPath:s "                             \
	"NativePdbSignature:g NativePdbAge:4 NativePdbBuildPath:s"
#define ASSEMBLY_NAME "AssemblyFlags:w FullyQualifiedAssemblyName:s "
#define ASSEMBLY                                                                                   \
	"AssemblyID:x AppDomainID:x BindingID:x " ASSEMBLY_NAME INSTANCE,                          \
		"AssemblyID:x AppDomainID:x " ASSEMBLY_NAME
#define APP_DOMAIN "AppDomainID:x AppDomainFlags:w AppDomainName:s AppDomainIndex:4 " INSTANCE
#define IL_MAP "MethodID:x ReJITID:8 MethodExtent:1 CountOfMapEntries:2"
#define BATCH "Index:4 Count:4 " INSTANCE
#define WORKERS "ActiveWorkerThreadCount:4 RetiredWorkerThreadCount:4 " INSTANCE
#define SAMPLED_ALLOCATION                                                                         \
	"Address:p TypeID:p ObjectCountForTypeSample:4 TotalSizeForTypeSample:8 " INSTANCE
#define HANDLER "EntryEIP:x MethodID:x MethodName:s " INSTANCE
#define THREAD "ManagedThreadID:x AppDomainID:x Flags:w ManagedThreadIndex:4 OSThreadID:4 " INSTANCE
#define RUNTIME                                                                                    \
	INSTANCE "Sku:2 BclMajorVersion:2 BclMinorVersion:2 BclBuildNumber:2 BclQfeNumber:2 "      \
		 "VMMajorVersion:2 VMMinorVersion:2 VMBuildNumber:2 VMQfeNumber:2 StartupFlags:w " \
		 "StartupMode:1 CommandLine:s ComObjectGuid:g RuntimeDllPath:s"

static const struct layout runtime_layouts[] = {
	[1] = {"GC/Start", "Count:4 Depth:4 Reason:4 Type:4 " INSTANCE "ClientSequenceNumber:8",
	       "Count:4 Reason:4"},
	[2] = {"GC/Stop", "Count:4 Depth:4 " INSTANCE, "Count:4 Depth:2"},
	[3] = {"GC/RestartEEStop", INSTANCE},
	[4] = {"GC/HeapStats",
	       "GenerationSize0:8 TotalPromotedSize0:8 GenerationSize1:8 TotalPromotedSize1:8 "
	       "GenerationSize2:8 TotalPromotedSize2:8 GenerationSize3:8 TotalPromotedSize3:8 "
	       "FinalizationPromotedSize:8 FinalizationPromotedCount:8 PinnedObjectCount:4 "
	       "SinkBlockCount:4 GCHandleCount:4 " INSTANCE
	       "GenerationSize4:8 TotalPromotedSize4:8"},
	[5] = {"GC/CreateSegment", "Address:x Size:8 Type:4 " INSTANCE},
	[6] = {"GC/FreeSegment", "Address:x " INSTANCE},
	[7] = {"GC/RestartEEStart", INSTANCE},
	[8] = {"GC/SuspendEEStop", INSTANCE},
	[9] = {"GC/SuspendEEStart", "Reason:4 Count:4 " INSTANCE, "Reason:2"},
	[10] = {"GC/AllocationTick",
		"AllocationAmount:4 AllocationKind:4 " INSTANCE
		"AllocationAmount64:8 TypeID:p TypeName:s HeapIndex:4 Address:p ObjectSize:8"},
	[11] = {"GC/CreateConcurrentThread", INSTANCE},
	[12] = {"GC/TerminateConcurrentThread", INSTANCE},
	[13] = {"GC/FinalizersStop", "Count:4 " INSTANCE},
	[14] = {"GC/FinalizersStart", INSTANCE},
	[15] = {"Type/BulkType", "Count:4 " INSTANCE},
	[16] = {"GC/BulkRootEdge", BATCH},
	[17] = {"GC/BulkRootConditionalWeakTableElementEdge", BATCH},
	[18] = {"GC/BulkNode", BATCH},
	[19] = {"GC/BulkEdge", BATCH},
	[20] = {"GC/SampledObjectAllocation", SAMPLED_ALLOCATION},
	[21] = {"GC/BulkSurvivingObjectRanges", BATCH},
	[22] = {"GC/BulkMovedObjectRanges", BATCH},
	[23] = {"GC/GenerationRange",
		"Generation:1 RangeStart:p RangeUsedLength:8 RangeReservedLength:8 " INSTANCE},
	[25] = {"GC/MarkStackRoots", "HeapNum:4 " INSTANCE},
	[26] = {"GC/MarkFinalizeQueueRoots", "HeapNum:4 " INSTANCE},
	[27] = {"GC/MarkHandles", "HeapNum:4 " INSTANCE},
	[28] = {"GC/MarkCards", "HeapNum:4 " INSTANCE},
	[29] = {"GC/FinalizeObject", "TypeID:p ObjectID:p " INSTANCE},
	[30] = {"GC/SetGCHandle",
		"HandleID:p ObjectID:p Kind:4 Generation:4 AppDomainID:x " INSTANCE},
	[31] = {"GC/DestroyGCHandle", "HandleID:p " INSTANCE},
	[32] = {"GC/SampledObjectAllocation", SAMPLED_ALLOCATION},
	[33] = {"GC/PinObjectAtGCTime", "HandleID:p ObjectID:p ObjectSize:8 TypeName:s " INSTANCE},
	[35] = {"GC/Triggered", "Reason:4 " INSTANCE},
	[38] = {"GC/BulkRootStaticVar", "Count:4 AppDomainID:x " INSTANCE},
	[39] = {"GC/DynamicEvent", "Name:s DataSize:4"},
	[50] = {"ThreadPoolWorkerThread/Start", WORKERS},
	[51] = {"ThreadPoolWorkerThread/Stop", WORKERS},
	[54] = {"ThreadPoolWorkerThreadAdjustment/Sample", "Throughput:d " INSTANCE},
	[55] = {"ThreadPoolWorkerThreadAdjustment/Adjustment",
		"AverageThroughput:d NewWorkerThreadCount:4 Reason:4 " INSTANCE},
	[56] = {"ThreadPoolWorkerThreadAdjustment/Stats", ""},
	[57] = {"ThreadPoolWorkerThread/Wait", WORKERS},
	[61] = {"ThreadPool/Enqueue", "WorkID:p " INSTANCE},
	[62] = {"ThreadPool/Dequeue", "WorkID:p " INSTANCE},
	[80] = {"Exception/Start", "ExceptionType:s ExceptionMessage:s ExceptionEIP:p "
				   "ExceptionHRESULT:w ExceptionFlags:2 " INSTANCE},
	[81] = {"Contention/Start",
		"ContentionFlags:1 " INSTANCE "LockID:p AssociatedObjectID:p LockOwnerThreadID:8"},
	[82] = {"ClrStack/Walk", INSTANCE "Reserved:2 FrameCount:4"},
	[85] = {"AppDomainResourceManagement/ThreadCreated", THREAD},
	[86] = {"AppDomainResourceManagement/ThreadTerminated",
		"ManagedThreadID:x AppDomainID:x " INSTANCE},
	[91] = {"Contention/Stop", "ContentionFlags:1 " INSTANCE "DurationNs:d"},
	[141] = {"Method/Load", METHOD_BRIEF},
	[142] = {"Method/Unload", METHOD_BRIEF},
	[143] = {"Method/LoadVerbose", METHOD_VERBOSE},
	[144] = {"Method/UnloadVerbose", METHOD_VERBOSE},
	[145] = {"Method/JittingStarted",
		 "MethodID:x ModuleID:x MethodToken:w MethodILSize:4 " METHOD_NAMES INSTANCE},
	[146] = {"Method/MemoryAllocatedForJitCode",
		 "MethodID:x ModuleID:x JitHotCodeRequestSize:8 JitRODataRequestSize:8 "
		 "AllocatedSizeForJitCode:8 JitAllocFlag:w " INSTANCE},
	[151] = {"Loader/DomainModuleLoad", DOMAIN_MODULE},
	[152] = {"Loader/ModuleLoad", MODULE},
	[153] = {"Loader/ModuleUnload", MODULE},
	[154] = {"Loader/AssemblyLoad", ASSEMBLY},
	[155] = {"Loader/AssemblyUnload", ASSEMBLY},
	[156] = {"Loader/AppDomainLoad", APP_DOMAIN},
	[157] = {"Loader/AppDomainUnload", APP_DOMAIN},
	[159] = {"Method/R2RGetEntryPoint", "MethodID:x " METHOD_NAMES "EntryPoint:x " INSTANCE},
	[187] = {"Runtime/Start", RUNTIME},
	[190] = {"Method/ILToNativeMap", IL_MAP},
	[199] = {"GC/PinPlugAtGCTime", "PlugStart:p PlugEnd:p GapBeforeSize:p " INSTANCE},
	[200] = {"GC/IncreaseMemoryPressure", "BytesAllocated:8 " INSTANCE},
	[201] = {"GC/DecreaseMemoryPressure", "BytesFreed:8 " INSTANCE},
	[202] = {"GC/MarkWithType", "HeapNum:4 " INSTANCE "Type:4 Bytes:8"},
	[203] = {"GC/Join", "Heap:4 JoinTime:4 JoinType:4 " INSTANCE "JoinID:4"},
	[204] = {"GC/PerHeapHistory", ""},
	[205] = {"GC/GlobalHeapHistory",
		 "FinalYoungestDesired:8 NumHeaps:4 CondemnedGeneration:4 Gen0ReductionCount:4 "
		 "Reason:4 GlobalMechanisms:w " INSTANCE "PauseMode:4 MemoryPressure:4"},
	[209] = {"GC/FitBucketInfo", ""},
	[250] = {"ExceptionCatch/Start", HANDLER},
	[251] = {"ExceptionCatch/Stop", ""},
	[252] = {"ExceptionFinally/Start", HANDLER},
	[253] = {"ExceptionFinally/Stop", ""},
	[254] = {"ExceptionFilter/Start", HANDLER},
	[255] = {"ExceptionFilter/Stop", ""},
	[256] = {"Exception/Stop", ""},
	[280] = {"TieredCompilation/Settings", INSTANCE "Flags:w"},
	[281] = {"TieredCompilation/Pause", INSTANCE},
	[282] = {"TieredCompilation/Resume", INSTANCE "NewMethodCount:4"},
	[283] = {"TieredCompilation/BackgroundJitStart", INSTANCE "PendingMethodCount:4"},
	[284] = {"TieredCompilation/BackgroundJitStop",
		 INSTANCE "PendingMethodCount:4 JittedMethodCount:4"},
};

static const struct layout rundown_layouts[] = {
	[10] = {"GC/SettingsRundown", ""},
	[141] = {"Method/DCStart", METHOD_BRIEF},
	[142] = {"Method/DCStop", METHOD_BRIEF},
	[143] = {"Method/DCStartVerbose", METHOD_VERBOSE},
	[144] = {"Method/DCStopVerbose", METHOD_VERBOSE},
	[145] = {"Method/DCStartComplete", INSTANCE},
	[146] = {"Method/DCStopComplete", INSTANCE},
	[147] = {"Method/DCStartInit", INSTANCE},
	[148] = {"Method/DCStopInit", INSTANCE},
	[149] = {"Method/ILToNativeMapDCStart", IL_MAP},
	[150] = {"Method/ILToNativeMapDCStop", IL_MAP},
	[151] = {"Loader/DomainModuleDCStart", DOMAIN_MODULE},
	[152] = {"Loader/DomainModuleDCStop", DOMAIN_MODULE},
	[153] = {"Loader/ModuleDCStart", MODULE},
	[154] = {"Loader/ModuleDCStop", MODULE},
	[155] = {"Loader/AssemblyDCStart", ASSEMBLY},
	[156] = {"Loader/AssemblyDCStop", ASSEMBLY},
	[157] = {"Loader/AppDomainDCStart", APP_DOMAIN},
	[158] = {"Loader/AppDomainDCStop", APP_DOMAIN},
	[159] = {"Loader/ThreadDCStop", THREAD},
	[187] = {"Runtime/Start", RUNTIME},
	[300] = {"ExecutionCheckpointRundown/ExecutionCheckpointDCEnd",
		 INSTANCE "Name:s Timestamp:8"},
};

static struct layout find_layout(enum clr_provider provider, uint32_t id)
{
	if (provider == CLR_RUNTIME && id < ARRAY_LENGTH(runtime_layouts))
		return runtime_layouts[id];
	if (provider == CLR_RUNDOWN && id < ARRAY_LENGTH(rundown_layouts))
		return rundown_layouts[id];
	return (struct layout){0};
}

const char *clr_provider_name(enum clr_provider provider)
{
	return provider == CLR_RUNTIME ? "Microsoft-Windows-DotNETRuntime"
				       : "Microsoft-Windows-DotNETRuntimeRundown";
}

const char *clr_event_name(enum clr_provider provider, uint32_t id)
{
	return find_layout(provider, id).name;
}

static size_t size_of_type(char type, unsigned pointer_size)
{
	switch (type) {
	case 'w':
		return 4;
	case 'x':
	case 'd':
		return 8;
	case 'p':
		return pointer_size;
	case 'g':
		return GUID_BYTES;
	default:
		return (size_t)(type - '0');
	}
}

static void add_field(struct field_list *fields, struct bytes name, char type, struct bytes value)
{
	if (type == 's') {
		text_append_utf16(field_list_open(fields, name, FIELD_TEXT), value);
		return;
	}
	if (type == 'g') {
		field_append_guid(field_list_open(fields, name, FIELD_TEXT), value.data);
		return;
	}
	uint8_t padded[8] = {0};
	memcpy(padded, value.data, value.size);
	uint64_t number = load_le64(padded);
	if (type == 'd')
		field_list_add_real(fields, name, value);
	else if (type == 'x' || type == 'p')
		buffer_printf(field_list_open(fields, name, FIELD_ADDRESS), "0x%" PRIx64, number);
	else if (type == 'w')
		buffer_printf(field_list_open(fields, name, FIELD_TEXT), "0x%" PRIx64, number);
	else
		buffer_printf(field_list_open(fields, name, FIELD_NUMBER), "%" PRIu64, number);
}

void clr_add_fields(const struct clr_record *record, struct field_list *fields)
{
	struct layout layout = find_layout(record->provider, record->id);
	bool own_layout = record->version == 0 && layout.version_0_fields;
	struct bytes items = bytes_of_string(own_layout ? layout.version_0_fields : layout.fields);
	struct bytes rest = record->payload;
	while (items.size) {
		struct bytes item = text_split(&items, ' ');
		struct bytes name = text_split(&item, ':');
		char type = (char)item.data[0];
		struct cursor cursor = cursor_over(rest);
		struct bytes value =
			type == 's'
				? cursor_utf16_string(&cursor)
				: cursor_bytes(&cursor, size_of_type(type, record->pointer_size));
		if (cursor_failed(&cursor))
			break;
		add_field(fields, name, type, value);
		rest = cursor_rest(&cursor);
	}
	field_list_add_payload(fields, rest);
}
