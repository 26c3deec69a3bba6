CXXFLAGS ?= -O2 -g -Wall -Wextra
# The JSON library is the system's, or a copy in the folder nlohmann here.
CPPFLAGS += -I. $(shell pkg-config --cflags nlohmann_json 2>/dev/null)

build/bot: $(patsubst %.cpp,build/%.o,$(wildcard *.cpp))
	$(CXX) $(CXXFLAGS) $(LDFLAGS) $^ -o $@

# A slower bot that stops at a bad index or pointer, and names the line of any crash.
.PHONY: debug
debug: build/debug
build/debug: $(filter-out turnyard.cpp,$(wildcard *.cpp *.h *.hpp)) build/turnyard.o
	$(CXX) -std=c++17 $(CPPFLAGS) -g -fsanitize=address -D_GLIBCXX_ASSERTIONS $(LDFLAGS) $(filter %.cpp %.o,$^) -o $@

build/%.o: %.cpp
	@mkdir -p build
	$(CXX) -std=c++17 -MMD -MP $(CPPFLAGS) $(CXXFLAGS) -c $< -o $@

# GCC sees faults in the JSON library that are not there.
build/turnyard.o: CPPFLAGS += -Wno-array-bounds

-include $(wildcard build/*.d)
