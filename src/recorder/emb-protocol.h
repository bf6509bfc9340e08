/* What may be asked of emberline-recorder, which can run as root.
 *
 * Its standard input is a SOCK_SEQPACKET socket. It greets with a reply, and then answers each request with
 * one. Either may carry a descriptor. It ends, and removes its tracefs instance, when the socket closes. */
#pragma once

#include <stdint.h>

/* In the greeting. Raise it whenever anything here changes. */
#define EMB_PROTOCOL_VERSION 2

/* PERF_ATTR_SIZE_VER7: perf 6.1 refuses files with longer attrs. */
#define EMB_ATTR_SIZE 128

#define EMB_INSTANCE_PREFIX "emberline-"

/* The most kernel memory that an instance may take, over all CPUs that the machine is configured for. */
#define EMB_MAX_INSTANCE_KIB (1024L * 1024)

typedef enum
{
  EMB_REQUEST_OPEN_EVENT, /* attr, pid, cpu, and perhaps the group leader's descriptor; gives a descriptor */
  EMB_REQUEST_READ,       /* number is an EmbKernelText; gives a descriptor to read it from */
  EMB_REQUEST_TRACE_CREATE, /* number is the KiB for each CPU */
  EMB_REQUEST_TRACE_ENABLE, /* name is "system:event" */
  EMB_REQUEST_TRACE_FOLLOW, /* limits events, or if number is 1 functions, to threads like pid and their
                               descendants; EXDEV inside a PID namespace */
  EMB_REQUEST_TRACE_GRAPH,  /* turns function_graph on */
  EMB_REQUEST_TRACE_OPEN,   /* cpu; gives a descriptor of its trace_pipe_raw */
  EMB_REQUEST_TRACE_SWITCH, /* number is 1 for on, 0 for off */
  EMB_REQUEST_WATCH,        /* pid; gives a descriptor that becomes readable when that process ends */
} EmbRequestKind;

typedef enum
{
  EMB_KERNEL_SYMBOLS,
  EMB_KERNEL_MODULES,
  EMB_KERNEL_MAPS, /* of pid */
  EMB_KERNEL_TRACEPOINTS,
  EMB_KERNEL_FORMAT, /* of name */
  EMB_KERNEL_PAGE_HEADER,
  EMB_KERNEL_EVENT_HEADER,
  EMB_KERNEL_PRINTK_FORMATS,
  EMB_KERNEL_COMMANDS,
  EMB_KERNEL_CPU_STATISTICS, /* of cpu, in the instance */
  EMB_KERNEL_NOTES,
  EMB_KERNEL_PROCESSES, /* the folder /proc, in which the client has only its own rights */
} EmbKernelText;

typedef struct
{
  uint32_t kind;
  uint32_t number;
  int32_t pid;
  int32_t cpu;
  char name[128];
  uint8_t attr[EMB_ATTR_SIZE];
} EmbRequest;

typedef struct
{
  uint32_t version;
  int32_t error; /* an errno, or 0 */
} EmbReply;

/* ftrace's own events, whose formats may be read though no list names them. */
#define EMB_FTRACE_EVENTS                                                                                    \
  "ftrace:function", "ftrace:funcgraph_entry", "ftrace:funcgraph_exit", "ftrace:fgraph_retaddr_entry",       \
      "ftrace:kernel_stack", "ftrace:user_stack", "ftrace:print", "ftrace:bprint", "ftrace:bputs"
