#include "collect/runtimes/jvm/structures.h"

enum {
    MOST_ENTRIES = 4096,
    LONGEST_NAME = 64,
    /* Numbers have up to five bytes. One below this is the last, and each weighs 64 times the one before. */
    FIRST_CONTINUED_BYTE = 192,
    FIRST_VERSION_WITHOUT_ZERO_BYTES = 20,
};

struct field_entry {
    uint64_t type, field, field_type;
    uint32_t is_static;
    uint64_t offset, address;
};

struct type_entry {
    uint64_t type, parent;
    uint32_t traits[3];
    uint64_t size;
};

/* A field whose name goes on after a dot counts too. */
static const char *const names[JVM_FIELDS] = {
    [VM_VERSION] = "Abstract_VM_Version::_vm_major_version",
    [FLAG_TABLE] = "JVMFlag::flags",
    [FLAG_COUNT] = "JVMFlag::numFlags",
    [FLAG_NAME] = "JVMFlag::_name",
    [FLAG_VALUE] = "JVMFlag::_addr",
    [FLAG_ORIGIN] = "JVMFlag::_flags",
    [FLAG_SIZE] = "JVMFlag",
    [CACHE_HEAPS] = "CodeCache::_heaps",
    [CACHE_START] = "CodeCache::_low_bound",
    [CACHE_END] = "CodeCache::_high_bound",
    [LIST_LENGTH] = "GrowableArrayBase::_len",
    [LIST_ITEMS] = "GrowableArray<int>::_data",
    [HEAP_MEMORY] = "CodeHeap::_memory",
    [HEAP_SEGMENTS] = "CodeHeap::_segmap",
    [HEAP_SEGMENT_BITS] = "CodeHeap::_log2_segment_size",
    [SPACE_START] = "VirtualSpace::_low",
    [SPACE_END] = "VirtualSpace::_high",
    [BLOCK_IS_USED] = "HeapBlock::Header::_used",
    [BLOCK_SIZE] = "HeapBlock",
    [BLOB_NAME] = "CodeBlob::_name",
    [BLOB_START] = "CodeBlob::_code_begin",
    [BLOB_END] = "CodeBlob::_code_end",
    [BLOB_FRAME_WORDS] = "CodeBlob::_frame_size",
    [COMPILED_METHOD] = "CompiledMethod::_method",
    [COMPILED_ID] = "nmethod::_compile_id",
    [COMPILED_ENTRY] = "nmethod::_verified_entry_point",
    [COMPILED_OSR_BYTECODE] = "nmethod::_entry_bci",
    [COMPILED_OSR_ENTRY] = "nmethod::_osr_entry_point",
    [COMPILED_DETOUR] = "CompiledMethod::_deopt_handler_begin",
    [COMPILED_DETOUR_SLOT] = "nmethod::_orig_pc_offset",
    [COMPILED_METADATA] = "nmethod::_metadata_offset",
    [COMPILED_SCOPES] = "CompiledMethod::_scopes_data_begin",
    [COMPILED_PLACES] = "nmethod::_scopes_pcs_offset",
    [COMPILED_PLACES_END] = "nmethod::_dependencies_offset",
    [PLACE_OFFSET] = "PcDesc::_pc_offset",
    [PLACE_SCOPE] = "PcDesc::_scope_decode_offset",
    [PLACE_SIZE] = "PcDesc",
    [METHOD_BODY] = "Method::_constMethod",
    [BODY_POOL] = "ConstMethod::_constants",
    [BODY_FLAGS] = "ConstMethod::_flags",
    [BODY_CODE_SIZE] = "ConstMethod::_code_size",
    [BODY_NAME] = "ConstMethod::_name_index",
    [BODY_WORDS] = "ConstMethod::_constMethod_size",
    [BODY_SIZE] = "ConstMethod",
    [POOL_CLASS] = "ConstantPool::_pool_holder",
    [POOL_LENGTH] = "ConstantPool::_length",
    [POOL_FILE] = "ConstantPool::_source_file_name_index",
    [POOL_SIZE] = "ConstantPool",
    [CLASS_NAME] = "Klass::_name",
    [SYMBOL_LENGTH] = "Symbol::_length",
    [SYMBOL_TEXT] = "Symbol::_body",
};

static void add_name(struct remote *remote, uint64_t address, struct buffer *out)
{
    char name[LONGEST_NAME + 1] = "";
    remote_read(remote, address, name, LONGEST_NAME);
    buffer_append(out, name, strcspn(name, "."));
}

/* Returns the field's bit. */
static uint64_t keep(struct jvm_layout *layout, struct buffer *name, uint64_t value)
{
    const char *text = buffer_text(name);
    name->size = 0;
    for (size_t field = 0; field < JVM_FIELDS; field++) {
        if (strcmp(text, names[field]) == 0) {
            layout->at[field] = value;
            return UINT64_C(1) << field;
        }
    }
    return 0;
}

static bool read_tables(struct jvm_layout *layout, struct remote *remote, uint64_t fields, uint64_t types)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    uint64_t found = 0;
    fields = remote_word(remote, fields);
    types = remote_word(remote, types);
    for (size_t i = 0; i < MOST_ENTRIES; i++) {
        struct field_entry entry;
        remote_read(remote, fields + i * sizeof entry, &entry, sizeof entry);
        if (!entry.type)
            break;
        add_name(remote, entry.type, &name);
        buffer_add(&name, SPAN("::"));
        add_name(remote, entry.field, &name);
        found |= keep(layout, &name, entry.is_static ? entry.address : entry.offset);
    }
    for (size_t i = 0; i < MOST_ENTRIES; i++) {
        struct type_entry entry;
        remote_read(remote, types + i * sizeof entry, &entry, sizeof entry);
        if (!entry.type)
            break;
        add_name(remote, entry.type, &name);
        found |= keep(layout, &name, entry.size);
    }
    layout->version = (uint32_t)remote_number(remote, layout->at[VM_VERSION], sizeof(uint32_t));
    return !remote->failed && found == (UINT64_C(1) << JVM_FIELDS) - 1;
}

/* The JVM fills in its tables while it loads, so only what is read after it has a code cache counts. */
bool structures_read(struct jvm_layout *layout, struct remote *remote, uint64_t fields, uint64_t types)
{
    read_tables(layout, remote, fields, types);
    if (!remote_word(remote, layout->at[CACHE_END]))
        return false;
    remote_init(remote, remote->tid);
    return read_tables(layout, remote, fields, types);
}

uint32_t structures_take_number(const struct jvm_layout *layout, struct remote *remote, uint64_t *address)
{
    uint32_t number = 0, least = layout->version >= FIRST_VERSION_WITHOUT_ZERO_BYTES;
    for (unsigned shift = 0; shift < 30; shift += 6) {
        uint32_t byte = (uint32_t)remote_number(remote, (*address)++, 1);
        number += (byte - least) << shift;
        if (byte < FIRST_CONTINUED_BYTE)
            break;
    }
    return number;
}
