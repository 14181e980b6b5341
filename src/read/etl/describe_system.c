// The names and layouts of the kernel's records and of those that merging adds.
// Names follow TraceEvent's, so that they match what PerfView shows.
#include "base/text.h"
#include "read/etl/description.h"

// A layout is a list of `name:type`. A field with no name is not shown.
static const struct {
	const char *word;
	enum etl_type type;
} type_words[] = {
	{"utf16", TYPE_UTF16},	 {"text", TYPE_TEXT},	    {"i8", TYPE_I8},
	{"u8", TYPE_U8},	 {"u16", TYPE_U16},	    {"i32", TYPE_I32},
	{"u32", TYPE_U32},	 {"u64", TYPE_U64},	    {"hex", TYPE_HEX32},
	{"guid", TYPE_GUID},	 {"address", TYPE_POINTER}, {"size", TYPE_SIZE},
	{"time", TYPE_FILETIME}, {"user", TYPE_USER},	    {"port", TYPE_PORT},
	{"ipv4", TYPE_IPV4},	 {"ipv6", TYPE_IPV6},
};

#define PROCESS_IDS                                                                                \
	"UniqueProcessKey:address ProcessID:u32 ParentID:u32 SessionID:i32 ExitStatus:i32 "
#define PROCESS_NAMES                                                                              \
	"UserSID:user ImageFileName:text CommandLine:utf16 PackageFullName:utf16 ApplicationID:utf16"
#define THREAD                                                                                     \
	"ProcessID:u32 ThreadID:u32 StackBase:address StackLimit:address UserStackBase:address UserStackLimit:address "
#define IMAGE                                                                                      \
	"ImageBase:address ImageSize:size ProcessID:u32 ImageChecksum:hex TimeDateStamp:hex :u32 DefaultBase:address :u64 :u64 FileName:utf16"
#define STACK_OWNER "EventTimeStamp:u64 ProcessID:u32 ThreadID:u32 "
#define NETWORK(ip)                                                                                \
	"ProcessID:u32 Size:u32 DestinationAddress:" ip " SourceAddress:" ip                       \
	" DestinationPort:port SourcePort:port"
#define VIRTUAL_MEMORY "BaseAddress:address Length:size ProcessID:u32 Flags:hex"

// Runs of opcodes that share a layout. Where versions differ, the newest comes
// first. An empty layout leaves the payload as hex.
static const struct system_events {
	enum etl_source source;
	uint16_t first_opcode, least_version;
	const char *names, *layout;
} system_events[] = {
	{ETL_TRACE, 0, 0, "Header",
	 "BufferSize:u32 MajorVersion:u8 MinorVersion:u8 :u16 Build:u32 NumberOfProcessors:u32 EndTime:time TimerResolution:u32 MaxFileSize:u32 LogFileMode:hex BuffersWritten:u32 StartBuffers:u32 PointerSize:u32 EventsLost:u32 CPUSpeed:u32"},
	{ETL_TRACE, 5, 0, "Extension", ""},
	{ETL_TRACE, 8, 0, "RundownComplete", ""},
	{ETL_TRACE, 32, 0, "EndExtension", ""},
	{ETL_DISK, 10, 2, "Read Write",
	 "DiskNumber:u32 IrpFlags:hex TransferSize:u32 :u32 ByteOffset:u64 FileKey:address Irp:address ResponseTicks:u64 IssuingThreadID:u32"},
	{ETL_DISK, 12, 0, "ReadInit WriteInit", "Irp:address IssuingThreadID:u32"},
	{ETL_DISK, 14, 2, "FlushBuffers",
	 "DiskNumber:u32 IrpFlags:hex ResponseTicks:u64 Irp:address IssuingThreadID:u32"},
	{ETL_DISK, 15, 0, "FlushInit", "Irp:address IssuingThreadID:u32"},
	{ETL_MEMORY, 10, 0,
	 "TransitionFault DemandZeroFault CopyOnWrite GuardPageFault HardPageFault AccessViolation",
	 "VirtualAddress:address ProgramCounter:address"},
	{ETL_MEMORY, 32, 0, "HardFault",
	 "InitialTime:u64 ReadOffset:u64 VirtualAddress:address FileKey:address ThreadID:u32 ByteCount:u32"},
	{ETL_MEMORY, 98, 0, "VirtualAlloc VirtualFree", VIRTUAL_MEMORY},
	{ETL_MEMORY, 128, 0, "VirtualAllocDCStart VirtualAllocDCStop", VIRTUAL_MEMORY},
	{ETL_PROCESS, 1, 4, "Start Stop DCStart DCStop",
	 PROCESS_IDS "DirectoryTableBase:address Flags:hex " PROCESS_NAMES},
	{ETL_PROCESS, 1, 3, "Start Stop DCStart DCStop",
	 PROCESS_IDS "DirectoryTableBase:address " PROCESS_NAMES},
	{ETL_PROCESS, 1, 1, "Start Stop DCStart DCStop", PROCESS_IDS PROCESS_NAMES},
	{ETL_PROCESS, 11, 0, "Terminate", "ProcessID:u32"},
	{ETL_PROCESS, 32, 0, "PerfCtr PerfCtrRundown",
	 "ProcessID:u32 PageFaultCount:u32 HandleCount:u32 :u32 PeakVirtualSize:size PeakWorkingSetSize:size PeakPagefileUsage:size QuotaPeakPagedPoolUsage:size QuotaPeakNonPagedPoolUsage:size VirtualSize:size WorkingSetSize:size PagefileUsage:size QuotaPagedPoolUsage:size QuotaNonPagedPoolUsage:size PrivatePageCount:size"},
	{ETL_PROCESS, 39, 4, "Defunct",
	 PROCESS_IDS "DirectoryTableBase:address Flags:hex " PROCESS_NAMES " ExitTime:time"},
	{ETL_PROCESS, 39, 3, "Defunct", PROCESS_IDS "DirectoryTableBase:address " PROCESS_NAMES},
	{ETL_FILE, 0, 2, "Name", "FileKey:address FileName:utf16"},
	{ETL_FILE, 32, 2, "FileCreate", "FileKey:address FileName:utf16"},
	{ETL_FILE, 35, 2, "FileDelete FileRundown", "FileKey:address FileName:utf16"},
	{ETL_FILE, 64, 3, "Create",
	 "Irp:address FileObject:address ThreadID:u32 CreateOptions:hex FileAttributes:hex ShareAccess:hex FileName:utf16"},
	{ETL_FILE, 67, 3, "Read Write",
	 "Offset:u64 Irp:address FileObject:address FileKey:address ThreadID:u32 IoSize:u32 IoFlags:hex"},
	{ETL_FILE, 64, 0,
	 "Create Cleanup Close Read Write SetInfo Delete Rename DirEnum Flush QueryInfo FSControl OperationEnd DirNotify",
	 ""},
	{ETL_THREAD, 1, 3, "Start Stop DCStart DCStop",
	 THREAD
	 "Affinity:address Win32StartAddr:address TebBase:address SubProcessTag:u32 BasePriority:u8 PagePriority:u8 IoPriority:u8 ThreadFlags:u8 ThreadName:utf16"},
	{ETL_THREAD, 1, 1, "Start Stop DCStart DCStop",
	 THREAD "StartAddr:address Win32StartAddr:address"},
	{ETL_THREAD, 36, 2, "CSwitch",
	 "NewThreadID:u32 OldThreadID:u32 NewThreadPriority:i8 OldThreadPriority:i8 PreviousCState:u8 :u8 OldThreadWaitReason:u8 OldThreadWaitMode:u8 OldThreadState:u8 OldThreadWaitIdealProcessor:u8 NewThreadWaitTime:u32 :u32"},
	{ETL_THREAD, 37, 0, "CompactCSwitch", ""},
	{ETL_THREAD, 50, 0, "ReadyThread",
	 "AwakenedThreadID:u32 AdjustReason:u8 AdjustIncrement:i8 Flags:u8 :u8"},
	{ETL_THREAD, 72, 0, "SetName", "ProcessID:u32 ThreadID:u32 ThreadName:utf16"},
	{ETL_TCP, 10, 2, "Send Recv Connect Disconnect Retransmit Accept Reconnect",
	 NETWORK("ipv4")},
	{ETL_TCP, 18, 2, "TCPCopy", NETWORK("ipv4")},
	{ETL_TCP, 26, 2,
	 "SendIPV6 RecvIPV6 ConnectIPV6 DisconnectIPV6 RetransmitIPV6 AcceptIPV6 ReconnectIPV6",
	 NETWORK("ipv6")},
	{ETL_TCP, 34, 2, "TCPCopyIPV6", NETWORK("ipv6")},
	{ETL_UDP, 10, 2, "Send Recv", NETWORK("ipv4")},
	{ETL_UDP, 26, 2, "SendIPV6 RecvIPV6", NETWORK("ipv6")},
	{ETL_REGISTRY, 10, 2,
	 "Create Open Delete Query SetValue DeleteValue QueryValue EnumerateKey EnumerateValueKey QueryMultipleValue SetInformation Flush KCBCreate KCBDelete KCBRundownBegin KCBRundownEnd Virtualize Close",
	 "InitialTime:u64 Status:hex Index:u32 KeyHandle:address KeyName:utf16"},
	{ETL_CONFIGURATION, 10, 0, "CPU",
	 "MHz:u32 NumberOfProcessors:u32 MemSize:u32 PageSize:u32 AllocationGranularity:u32"},
	{ETL_CONFIGURATION, 11, 0, "PhyDisk LogDisk NIC Video Services Power Network", ""},
	{ETL_CONFIGURATION, 21, 0, "IRQ PnP IDEChannel", ""},
	{ETL_CONFIGURATION, 25, 0, "Platform",
	 "SystemManufacturer:utf16 SystemProductName:utf16 BiosDate:utf16 BiosVersion:utf16"},
	{ETL_PERFINFO, 34, 0, "Mark", "Message:text"},
	{ETL_PERFINFO, 46, 0, "Sample",
	 "InstructionPointer:address ThreadID:u32 Count:u16 Flags:u8 :u8"},
	{ETL_PERFINFO, 47, 0, "PMCSample",
	 "InstructionPointer:address ThreadID:u32 ProfileSource:u16 :u16"},
	{ETL_PERFINFO, 48, 0, "PMCCounterConfig", ""},
	{ETL_PERFINFO, 51, 0, "SysClEnter", "SysCallAddress:address"},
	{ETL_PERFINFO, 52, 0, "SysClExit", "SysCallNtStatus:hex"},
	{ETL_PERFINFO, 66, 0, "ThreadedDPC ISR DPC TimerDPC", "InitialTime:u64 Routine:address"},
	{ETL_PERFINFO, 72, 0, "SetInterval CollectionStart CollectionEnd",
	 "SampleSource:u32 NewInterval:u32 OldInterval:u32 SourceName:utf16"},
	{ETL_IMAGE, 2, 2, "Unload DCStart DCStop", IMAGE},
	{ETL_IMAGE, 10, 2, "Load", IMAGE},
	{ETL_IMAGE, 2, 1, "Unload DCStart DCStop",
	 "ImageBase:address ImageSize:size ProcessID:u32 FileName:utf16"},
	{ETL_IMAGE, 10, 1, "Load", "ImageBase:address ImageSize:size ProcessID:u32 FileName:utf16"},
	{ETL_IMAGE, 33, 0, "KernelBase HypercallPage", "Address:address"},
	{ETL_STACK_WALK, 32, 0, "Stack", STACK_OWNER "Addresses:address*"},
	{ETL_STACK_WALK, 34, 0, "KeyCreate KeyDelete KeyRundown",
	 "StackKey:address Addresses:address*"},
	{ETL_STACK_WALK, 37, 0, "StackKeyKernel StackKeyUser", STACK_OWNER "StackKey:address"},
	{ETL_IMAGE_ID, 0, 0, "ImageID",
	 "ImageBase:address ImageSize:size ProcessID:u32 TimeDateStamp:hex OriginalFileName:utf16"},
	{ETL_IMAGE_ID, 32, 0, "None", "ImageBase:address ProcessID:u32"},
	{ETL_IMAGE_ID, 36, 0, "DbgID_RSDS DbgID_ILRSDS",
	 "ImageBase:address ProcessID:u32 GuidSig:guid Age:u32 PdbFileName:text"},
	{ETL_IMAGE_ID, 38, 0, "DbgPPDB", ""},
	{ETL_IMAGE_ID, 40, 0, "DbgDeterm", ""},
	{ETL_IMAGE_ID, 64, 0, "FileVersion",
	 "ImageSize:u32 TimeDateStamp:hex OrigFileName:utf16 FileDescription:utf16 FileVersion:utf16 BinFileVersion:utf16 VerLanguage:utf16 ProductName:utf16 CompanyName:utf16 ProductVersion:utf16 FileId:utf16 ProgramId:utf16"},
	{ETL_SYSTEM_PATHS, 32, 0, "BuildInfo", "InstallDate:time BuildLab:utf16 ProductName:utf16"},
	{ETL_SYSTEM_PATHS, 33, 0, "SystemPaths",
	 "SystemDirectory:utf16 SystemWindowsDirectory:utf16"},
	{ETL_SYSTEM_PATHS, 34, 0, "UnknownVolume", ""},
	{ETL_SYSTEM_PATHS, 35, 0, "VolumeMapping", "NtPath:utf16 DosPath:utf16"},
	{ETL_METADATA, 32, 0, "EventInfo EventMapInfo", ""},
};

static const struct {
	enum etl_source source;
	const char *name;
} source_names[] = {
	{ETL_TRACE, "Windows Kernel/EventTrace"},
	{ETL_DISK, "Windows Kernel/DiskIO"},
	{ETL_MEMORY, "Windows Kernel/Memory"},
	{ETL_PROCESS, "Windows Kernel/Process"},
	{ETL_FILE, "Windows Kernel/FileIO"},
	{ETL_THREAD, "Windows Kernel/Thread"},
	{ETL_TCP, "Windows Kernel/TcpIp"},
	{ETL_UDP, "Windows Kernel/UdpIp"},
	{ETL_REGISTRY, "Windows Kernel/Registry"},
	{ETL_CONFIGURATION, "Windows Kernel/SystemConfig"},
	{ETL_PERFINFO, "Windows Kernel/PerfInfo"},
	{ETL_IMAGE, "Windows Kernel/Image"},
	{ETL_STACK_WALK, "Windows Kernel/StackWalk"},
	{ETL_IMAGE_ID, "KernelTraceControl/ImageID"},
	{ETL_SYSTEM_PATHS, "Windows Kernel/SysConfig"},
	{ETL_METADATA, "KernelTraceControl/MetaData"},
	{ETL_WINSAT, "KernelTraceControl/WinSat"},
};

static struct symfold_error *parse_layout(struct arena *arena, const char *layout,
					  struct schema *out)
{
	SCOPED_VALUE(vector_deinit) schema_field_vector fields = {0};
	for (struct bytes rest = bytes_of_string(layout); rest.size;) {
		struct bytes word = text_split(&rest, ' ');
		struct schema_field field = {0};
		TRY(arena_copy(arena, text_split(&word, ':'), &field.name));
		if (bytes_ends_with(word, "*"))
			field.count.kind = EXTENT_TO_END;
		for (size_t i = 0; i < ARRAY_LENGTH(type_words); i++) {
			if (bytes_is(bytes_without_suffix(word, "*"), type_words[i].word))
				field.type = type_words[i].type;
		}
		TRY(vector_push(&fields, field));
	}
	return schema_keep(arena, &fields, out);
}

// Empty if the run does not hold the record's opcode.
static struct bytes name_in_run(const struct system_events *run, const struct etl_record *record)
{
	if (run->source != etl_record_source(record) ||
	    etl_record_number(record) < run->first_opcode)
		return BYTES_LITERAL("");
	struct bytes rest = bytes_of_string(run->names);
	for (unsigned opcode = run->first_opcode; opcode < etl_record_number(record); opcode++)
		text_split(&rest, ' ');
	return text_split(&rest, ' ');
}

struct symfold_error *describe_system_event(struct arena *arena, const struct etl_record *record,
					    struct description *out)
{
	*out = (struct description){.event = ""};
	for (size_t i = 0; i < ARRAY_LENGTH(source_names); i++) {
		if (source_names[i].source == etl_record_source(record))
			out->provider = source_names[i].name;
	}
	if (!out->provider)
		TRY(arena_printf(arena, &out->provider, "Windows Kernel/Group(%u)",
				 etl_record_source(record)));
	for (size_t i = 0; i < ARRAY_LENGTH(system_events); i++) {
		struct bytes name = name_in_run(&system_events[i], record);
		if (!name.size)
			continue;
		TRY(arena_copy(arena, name, &out->event));
		if (record->version >= system_events[i].least_version)
			return parse_layout(arena, system_events[i].layout, &out->schema);
	}
	return NULL;
}
