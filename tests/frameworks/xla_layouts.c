/* Compiles only if every field and constant that our handlers use is where XLA has it. */
#include <assert.h>

#include "xla/ffi/api/c_api.h"
#include "xla_abi.h"

#define SAME(ours, field, theirs, name)                                                            \
    static_assert(offsetof(ours, field) == offsetof(XLA_FFI_##theirs, name) &&                     \
                      sizeof(((ours *)0)->field) == sizeof(((XLA_FFI_##theirs *)0)->name),         \
                  #ours "." #field)
#define EQUAL(ours, theirs) static_assert((int)XLA_##ours == (int)XLA_FFI_##theirs, #ours)

/* Its own name differs between versions. */
typedef __typeof__(*((XLA_FFI_CallFrame *)0)->extension_start) XLA_FFI_FirstExtension;

EQUAL(METADATA_EXTENSION, Extension_Metadata);
EQUAL(EXECUTE_STAGE, ExecutionStage_EXECUTE);
EQUAL(INVALID_ARGUMENT, Error_Code_INVALID_ARGUMENT);
EQUAL(RESOURCE_EXHAUSTED, Error_Code_RESOURCE_EXHAUSTED);
EQUAL(INTERNAL, Error_Code_INTERNAL);
EQUAL(S32, DataType_S32);
EQUAL(F16, DataType_F16);
EQUAL(BF16, DataType_BF16);
EQUAL(F32, DataType_F32);
EQUAL(F64, DataType_F64);
EQUAL(C64, DataType_C64);
EQUAL(C128, DataType_C128);

SAME(xla_extension, type, FirstExtension, type);
SAME(xla_version, minor, Api_Version, minor_version);
SAME(xla_metadata, version, Metadata, api_version);
SAME(xla_metadata, traits, Metadata, traits);
SAME(xla_metadata_extension, metadata, Metadata_Extension, metadata);
SAME(xla_buffer, dtype, Buffer, dtype);
SAME(xla_buffer, data, Buffer, data);
SAME(xla_buffer, rank, Buffer, rank);
SAME(xla_buffer, dims, Buffer, dims);
SAME(xla_buffers, items, Args, args);
SAME(xla_buffers, items, Rets, rets);
SAME(xla_string, length, ByteSpan, len);
SAME(xla_array, data, Array, data);
SAME(xla_attributes, items, Attrs, attrs);
SAME(xla_new_error, message, Error_Create_Args, message);
SAME(xla_new_error, code, Error_Create_Args, errc);
SAME(xla_error_disposal, error, Error_Destroy_Args, error);
SAME(xla_stream_query, stream, Stream_Get_Args, stream);
SAME(xla_device_query, ordinal, DeviceOrdinal_Get_Args, device_ordinal);
SAME(xla_allocation, bytes, DeviceMemory_Allocate_Args, size);
SAME(xla_allocation, alignment, DeviceMemory_Allocate_Args, alignment);
SAME(xla_allocation, data, DeviceMemory_Allocate_Args, data);
SAME(xla_release, bytes, DeviceMemory_Free_Args, size);
SAME(xla_release, data, DeviceMemory_Free_Args, data);
SAME(xla_api, create_error, Api, XLA_FFI_Error_Create);
SAME(xla_api, destroy_error, Api, XLA_FFI_Error_Destroy);
SAME(xla_api, get_stream, Api, XLA_FFI_Stream_Get);
SAME(xla_api, allocate, Api, XLA_FFI_DeviceMemory_Allocate);
SAME(xla_api, release, Api, XLA_FFI_DeviceMemory_Free);
SAME(xla_api, get_device, Api, XLA_FFI_DeviceOrdinal_Get);
SAME(xla_frame, api, CallFrame, api);
SAME(xla_frame, execution, CallFrame, ctx);
SAME(xla_frame, stage, CallFrame, stage);
SAME(xla_frame, inputs, CallFrame, args);
SAME(xla_frame, results, CallFrame, rets);
SAME(xla_frame, attributes, CallFrame, attrs);
