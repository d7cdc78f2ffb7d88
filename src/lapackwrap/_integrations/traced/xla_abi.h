/* The part of XLA's foreign function interface that our handlers use, so that the package builds
 * without JAX. A test compares these layouts with jaxlib's header. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { XLA_METADATA_EXTENSION = 1, XLA_EXECUTE_STAGE = 3 };
enum { XLA_INVALID_ARGUMENT = 3, XLA_RESOURCE_EXHAUSTED = 8, XLA_INTERNAL = 13 };
enum {
    XLA_S32 = 4,
    XLA_F16 = 10,
    XLA_F32 = 11,
    XLA_F64 = 12,
    XLA_C64 = 15,
    XLA_BF16 = 16,
    XLA_C128 = 18
};

typedef struct xla_extension {
    size_t struct_size;
    int type;
    struct xla_extension *next;
} xla_extension;

/* Most structures begin with this. */
typedef struct xla_head {
    size_t struct_size;
    xla_extension *extensions;
} xla_head;

typedef struct xla_version {
    xla_head head;
    int major, minor;
} xla_version;

typedef struct xla_metadata {
    size_t struct_size;
    xla_version version;
    uint32_t traits;
} xla_metadata;

typedef struct xla_metadata_extension {
    xla_extension base;
    xla_metadata *metadata;
} xla_metadata_extension;

typedef struct xla_buffer {
    xla_head head;
    int dtype;
    void *data;
    int64_t rank, *dims;
} xla_buffer;

typedef struct xla_buffers {
    xla_head head;
    int64_t count;
    int *kinds;
    xla_buffer **items;
} xla_buffers;

typedef struct xla_string {
    const char *text;
    size_t length;
} xla_string;

typedef struct xla_array {
    int dtype;
    size_t count;
    void *data;
} xla_array;

/* Sorted by name. */
typedef struct xla_attributes {
    xla_head head;
    int64_t count;
    int *kinds;
    xla_string **names;
    void **items;
} xla_attributes;

typedef struct xla_error xla_error;

typedef struct xla_new_error {
    xla_head head;
    const char *message;
    int code;
} xla_new_error;

typedef struct xla_stream_query {
    xla_head head;
    void *execution, *stream;
} xla_stream_query;

typedef struct xla_device_query {
    xla_head head;
    void *execution;
    int32_t ordinal;
} xla_device_query;

typedef struct xla_allocation {
    xla_head head;
    void *execution;
    size_t bytes, alignment;
    void *data;
} xla_allocation;

typedef struct xla_release {
    xla_head head;
    void *execution;
    size_t bytes;
    void *data;
} xla_release;

typedef struct xla_error_disposal {
    xla_head head;
    xla_error *error;
} xla_error_disposal;

typedef struct xla_api {
    xla_head head;
    xla_version version;
    void *internal;
    xla_error *(*create_error)(xla_new_error *);
    void *get_message;
    void (*destroy_error)(xla_error_disposal *);
    void *register_handler;
    xla_error *(*get_stream)(xla_stream_query *);
    void *types_and_state[4];
    xla_error *(*allocate)(xla_allocation *);
    xla_error *(*release)(xla_release *);
    void *threads_futures_and_run[6];
    xla_error *(*get_device)(xla_device_query *);
} xla_api;

typedef struct xla_frame {
    xla_head head;
    const xla_api *api;
    void *execution;
    int stage;
    xla_buffers inputs, results;
    xla_attributes attributes;
} xla_frame;
