#include "fingerprint.h"

#ifndef __ELF__
/* NVRTC exists for no such system. */
lw_fingerprint lw_fingerprint_of(const void *address) {
    return (void)address, (lw_fingerprint){""};
}
#else
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_ID_BYTES 32

typedef ElfW(Phdr) segment;
typedef ElfW(Nhdr) note;

typedef struct search {
    uintptr_t address;
    const char *file;
    const unsigned char *id;
    size_t id_bytes;
} search;

static bool holds(const struct dl_phdr_info *library, uintptr_t address) {
    for (const segment *s = library->dlpi_phdr; s < library->dlpi_phdr + library->dlpi_phnum; s++)
        if (s->p_type == PT_LOAD && address - (library->dlpi_addr + s->p_vaddr) < s->p_memsz)
            return true;
    return false;
}

static uintptr_t round_up(uintptr_t at, uintptr_t step) { return (at + step - 1) / step * step; }

static void find_build_id(uintptr_t base, const segment *notes, search *found) {
    uintptr_t at = base + notes->p_vaddr, end = at + notes->p_memsz;
    uintptr_t step = notes->p_align == 8 ? 8 : 4;
    while (at + sizeof(note) <= end) {
        const note *header = (const note *)at;
        uintptr_t body = round_up(at + sizeof *header + header->n_namesz, step);
        at = round_up(body + header->n_descsz, step);
        if (at <= end && header->n_type == NT_GNU_BUILD_ID && header->n_namesz == sizeof "GNU" &&
            memcmp(header + 1, "GNU", sizeof "GNU") == 0) {
            found->id = (const unsigned char *)body;
            found->id_bytes = header->n_descsz;
        }
    }
}

static int visit(struct dl_phdr_info *library, size_t size, void *argument) {
    (void)size;
    search *found = argument;
    if (!holds(library, found->address)) return 0;
    found->file = library->dlpi_name;
    for (const segment *s = library->dlpi_phdr; s < library->dlpi_phdr + library->dlpi_phnum; s++)
        if (s->p_type == PT_NOTE) find_build_id(library->dlpi_addr, s, found);
    return 1;
}

lw_fingerprint lw_fingerprint_of(const void *address) {
    search found = {.address = (uintptr_t)address, .file = ""};
    dl_iterate_phdr(visit, &found);
    struct stat file = {0};
    stat(found.file, &file);

    lw_fingerprint print;
    char *end = print.text + sprintf(print.text, "%jd ", (intmax_t)file.st_size);
    for (size_t i = 0; i < found.id_bytes && i < MAX_ID_BYTES; i++)
        end += sprintf(end, "%02x", found.id[i]);
    if (!found.id_bytes)
        sprintf(end, "%jd.%ld", (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
    return print;
}
#endif
