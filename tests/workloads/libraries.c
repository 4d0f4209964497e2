/* Puts one of four real libraries to work, as LIBRARY says, and prints a result. The argument is how hard. */
#include <stdio.h>
#include <stdlib.h>

#if LIBRARY == 1
#include <sqlite3.h>

static int print_row(void *context, int count, char **values, char **names)
{
	return puts(values[0]) < 0;
}

static void work(long size)
{
	sqlite3 *database;
	sqlite3_open(":memory:", &database);
	char *text =
		sqlite3_mprintf("create table t(a integer primary key, b, c); create index i on t(b);"
				"with recursive n(x) as (select 1 union all select x + 1 from n where x < %ld) insert "
				"into t select x, printf('%%x', x * 7919 %% 10007), x / 7.0 from n;"
				"update t set c = upper(b) || a where a %% 3 = 0; delete from t where b like '1%%';"
				"select sum(k) from (select count(*) k from t u join t v on u.b = v.b group by "
				"substr(u.c, 1, 2) order by 1);",
				size * 100);
	sqlite3_exec(database, text, print_row, NULL, NULL);
}
#elif LIBRARY == 2
#include <libxml/parser.h>
#include <libxml/xpath.h>

static void work(long size)
{
	xmlBufferPtr text = xmlBufferCreate();
	xmlBufferCCat(text, "<list>");
	for (long i = 0; i < size * 40; i++) {
		char item[100];
		snprintf(item, sizeof(item), "<item id='%ld'><!-- c --><name>n&amp;%ld</name><![CDATA[x]]></item>", i,
			 i % 97);
		xmlBufferCCat(text, item);
	}
	xmlBufferCCat(text, "</list>");
	xmlDocPtr document = xmlReadDoc(xmlBufferContent(text), NULL, NULL, 0);
	xmlDocDump(fopen("/dev/null", "w"), document);
	printf("%f\n",
	       xmlXPathEval(BAD_CAST "sum(//item[contains(name, '7')]/@id)", xmlXPathNewContext(document))->floatval);
}
#elif LIBRARY == 4
#include <Python.h>

static void work(long size)
{
	char text[300];
	snprintf(text, sizeof(text),
		 "import json, re\nfor i in range(%ld):\n"
		 " words = re.findall(r'\\w+', json.dumps({str(k): [k, k * 1.5, 'x' * k] for k in range(i %% 50)}, "
		 "indent=1))\n"
		 "print(sorted(set(words))[:9], flush=True)",
		 size * 10);
	Py_Initialize();
	PyRun_SimpleString(text);
}
#else
#include <zdict.h>
#include <zstd.h>

static void work(long size)
{
	static char plain[1 << 20], packed[1 << 21], dictionary[4096];
	size_t sizes[100], length = 0;
	for (long i = 0; i < size * 150 && length < sizeof(plain) - 100; i++)
		length += sprintf(plain + length, "%ld is %lx; ", i * i % 1009, i % 313);
	for (int i = 0; i < 100; i++)
		sizes[i] = length / 1000;
	printf("%zu\n", ZDICT_trainFromBuffer(dictionary, sizeof(dictionary), plain, sizes, 100));
	for (int level = 1; level < 18; level += 4) {
		size_t packed_size = ZSTD_compress(packed, sizeof(packed), plain, length, level);
		printf("%zu %zu\n", packed_size, ZSTD_decompress(plain, sizeof(plain), packed, packed_size));
	}
}
#endif

int main(int argc, char **argv)
{
	work(strtol(argv[1], NULL, 10));
	return 0;
}
