#include "analysis/memory/access.h"
#include "base/text.h"
#include "format/data_source.h"
#include "stack/variables.h"

const struct breakdown_key memory_keys[MEMORY_KEYS] = {
	THREAD_KEYS,
	[SITE_DSO] = { "dso", "Shared Object" },
	[SITE_SYMBOL] = { "symbol", "Symbol", "sym" },
	[SITE_LINE] = { "srcline", "Source:Line" },
	[SITE_ADDRESS] = { "addr", "Address" },
	[MEMORY_OPERATION] = { "op", "Operation" },
	[MEMORY_LEVEL] = { "mem", "Memory access", "level" },
	[MEMORY_SNOOP] = { "snoop", "Snoop" },
	[MEMORY_TLB] = { "tlb", "TLB access" },
	[MEMORY_LOCKED] = { "locked", "Locked" },
	[MEMORY_LOCALITY] = { "numa", "NUMA" },
	[MEMORY_NODE] = { "node", "Memory node" },
	[MEMORY_LATENCY] = { "local_weight", "Local Weight", "latency" },
	[MEMORY_VARIABLE] = { "symbol_daddr", "Data Symbol", "variable" },
	[MEMORY_OBJECT] = { "dso_daddr", "Data Object" },
	[MEMORY_ADDRESS] = { "daddr", "Data Address" },
	[MEMORY_PAGE] = { "page", "Page" },
	[MEMORY_CACHE_LINE] = { "dcacheline", "Cache line", "cacheline" },
};

bool is_access(const struct perfsift_record *record)
{
	const struct perfsift_sample *sample = &record->sample;
	return !sample->flags && (sample->addr || sample->weight || has_memory_operation(sample->data_src));
}

static bool is_kernel_data(u64 address)
{
	return address >> 63;
}

static u64 line_size_of(const struct perfsift_metadata *metadata)
{
	enum { USUAL = 64 };
	return metadata->cache_line_size				   ? metadata->cache_line_size :
	       metadata->caches.count && metadata->caches.items->line_size ? metadata->caches.items->line_size :
									     USUAL;
}

static u32 name_of_range(struct namer *namer, u64 size)
{
	const struct perfsift_record *record = namer->worker->record;
	u64 address = record->sample.addr;
	namer->text.size = 0;
	if (address) {
		put_address(&namer->text, address - address % size);
		put_char(&namer->text, '\0');
		put_decimal(&namer->text, is_kernel_data(address) ? 0 : (u32)record->pid);
	} else {
		put_string(&namer->text, "N/A");
	}
	return namer_keep(namer, &(u32){ 0 });
}

static const char *object_name(const struct binary *binary, u64 address)
{
	if (!binary)
		return is_kernel_data(address) ? "[kernel]" : UNKNOWN_LABEL;
	return equal(binary->path, "//anon") ? "[anon]" : binary->name;
}

static u32 name_of_data(struct namer *namer, unsigned key)
{
	u64 address = namer->worker->record->sample.addr;
	struct variable variable = variable_at(namer->worker->view, address);
	bool has_name = key == MEMORY_VARIABLE && variable.symbol.kind;
	u64 owner = variable.binary ? variable.binary->id + 1 : is_kernel_data(address);
	u32 *slot = namer_slot(namer, key, owner << 32 | (has_name ? variable.symbol.index + 1 : 0));
	if (likely(*slot))
		return *slot - 1;
	const char *object = object_name(variable.binary, address);
	if (has_name)
		put_symbol_name(&namer->text, variable.binary, variable.symbol);
	else
		put_format(&namer->text, key == MEMORY_OBJECT || *object == '[' ? "%s" : "[%s]", object);
	return namer_keep(namer, slot);
}

/* All ones if the recording does not say. */
static u64 node_of(const struct perfsift_metadata *metadata, u64 physical)
{
	u64 block = physical && metadata->memory_block_size ? physical / metadata->memory_block_size : UINT64_MAX;
	FOR_EACH (node, &metadata->memory_nodes)
		if (block / 64 < node->blocks.count && node->blocks.items[block / 64] >> block % 64 & 1)
			return node->node;
	return UINT64_MAX;
}

u32 name_of_access(struct namer *namer, unsigned key)
{
	static void (*const parts[MEMORY_KEYS])(struct buffer * out,
						u64 source) = { [MEMORY_OPERATION] = put_memory_operation,
								[MEMORY_LEVEL] = put_memory_level,
								[MEMORY_SNOOP] = put_snoop,
								[MEMORY_TLB] = put_tlb,
								[MEMORY_LOCKED] = put_locked,
								[MEMORY_LOCALITY] = put_locality };
	const struct perfsift_sample *sample = &namer->worker->record->sample;
	const struct perfsift_metadata *metadata = &namer->worker->session->recording->metadata;
	switch (key) {
	case MEMORY_NODE:
		return name_of_value(namer, key, node_of(metadata, sample->phys_addr), put_id);
	case MEMORY_LATENCY:
		return name_of_value(namer, key, sample->weight, put_decimal);
	case MEMORY_VARIABLE:
	case MEMORY_OBJECT:
		return name_of_data(namer, key);
	case MEMORY_ADDRESS:
		return name_of_range(namer, 1);
	case MEMORY_PAGE:
		return name_of_range(namer, sample->data_page_size ? sample->data_page_size : KIB(4));
	case MEMORY_CACHE_LINE:
		return name_of_range(namer, line_size_of(metadata));
	default:
		return parts[key] ? name_of_value(namer, key, sample->data_src, parts[key]) :
				    name_of_site(namer, key, sampled_call(namer->worker->record));
	}
}
