// A library whose constructor, which runs under the dynamic linker's lock, calls the program that loads it.

extern "C" void while_plugin_loads();

[[gnu::constructor]] static void on_load() { while_plugin_loads(); }
