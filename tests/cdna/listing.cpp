#include "tests/cdna/listing.h"

#include <elf.h>
#include <fmt/core.h>

#include <cstdlib>
#include <cstring>

#include "base/files.h"
#include "base/text.h"
#include "tests/cdna/tools.h"

namespace gemmsmith::cdna {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
int64_t number(std::string_view text, int base = 0) {
  return static_cast<int64_t>(std::strtoull(std::string(text).c_str(), nullptr, base));
}

/// Removes `before` and `after` if `text` has both.
bool unwrap(std::string_view& text, std::string_view before, std::string_view after) {
  if (!text.starts_with(before) || !text.ends_with(after)) return false;
  text = text.substr(before.size(), text.size() - before.size() - after.size());
  return true;
}

std::optional<Operand> parse_operand(std::string_view text) {
  static const std::map<std::string_view, int> pairs = {
      {"vcc", kVcc}, {"exec", kExec}, {"flat_scratch", kFlatScratch}};
  if (text == "off") return Operand{};
  if (text == "m0") return Operand{Operand::kScalar, kM0, 1};
  if (pairs.contains(text)) return Operand{Operand::kScalar, pairs.at(text), 2};
  if (std::string_view pair = text;
      (unwrap(pair, "", "_lo") || unwrap(pair, "", "_hi")) && pairs.contains(pair))
    return Operand{Operand::kScalar, pairs.at(pair) + text.ends_with("_hi"), 1};

  Operand operand;
  operand.sign_extended = unwrap(text, "sext(", ")");
  operand.negated =
      unwrap(text, "neg(", ")") || (text.size() > 1 && !is_digit(text[1]) && unwrap(text, "-", ""));
  operand.absolute = unwrap(text, "|", "|");
  if (is_digit(text[0]) || text[0] == '-') {
    operand.kind = contains(text, ".") ? Operand::kReal : Operand::kInteger;
    operand.integer = number(text);
    operand.real = to_real(text).value_or(0);
    return operand;
  }
  const char file = text[0];
  text.remove_prefix(1);
  unwrap(text, "[", "]");
  if ((file != 's' && file != 'v' && file != 'a') || text.empty() || !is_digit(text[0])) return std::nullopt;
  const auto ends = split(text, ':');
  operand.kind = file == 's' ? Operand::kScalar : Operand::kVector;
  operand.first = static_cast<int>(number(ends.front())) + (file == 'a' ? kFirstAccumulator : 0);
  operand.count = static_cast<int>(number(ends.back()) - number(ends.front())) + 1;
  return operand;
}

std::string loaded_segments(std::string_view code) {
  Elf64_Ehdr file;
  std::memcpy(&file, code.data(), sizeof file);
  std::string image;
  for (size_t i = 0; i < file.e_phnum; ++i) {
    Elf64_Phdr segment;
    std::memcpy(&segment, &code.at(file.e_phoff + i * file.e_phentsize), sizeof segment);
    if (segment.p_type != PT_LOAD) continue;
    image.resize(segment.p_vaddr);
    image += code.substr(segment.p_offset, segment.p_filesz);
  }
  return image;
}

}  // namespace

std::optional<std::string> Instruction::take(const std::string& name) {
  auto found = modifiers.extract(name);
  return found ? std::optional(found.mapped()) : std::nullopt;
}

int64_t Instruction::take_number(const std::string& name) { return number(take(name).value_or("0")); }

unsigned Instruction::take_bits(const std::string& name, unsigned if_absent) {
  const auto list = take(name);
  if (!list) return if_absent;
  unsigned bits = 0, place = 0;
  for (const std::string_view entry : split(trim(*list, "[]"), ',')) bits |= number(entry) << place++;
  return bits;
}

Instruction parse_instruction(std::string_view text) {
  const auto words = split(text, ' ');
  std::string_view opcode = words[0];
  for (const char* encoding : {"_e32", "_e64", "_sdwa", "_dpp"}) unwrap(opcode, "", encoding);
  Instruction instruction{std::string(opcode)};
  bool operand_is_due = false;
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string_view word = trim(words[i], ",");
    if (const auto operand = parse_operand(word)) {
      instruction.operands.push_back(*operand);
    } else if (operand_is_due || words[i].ends_with(',')) {
      throw Fault(fmt::format("unknown operand {}", word));
    } else {  // Such as "offen", "offset:16" or "vmcnt(3)".
      const size_t end = word.find_first_of(":(");
      instruction.modifiers.emplace(word.substr(0, end),
                                    end == std::string_view::npos ? "" : word.substr(end + 1));
    }
    operand_is_due = words[i].ends_with(',');
  }
  return instruction;
}

std::string disassembler_for(const std::string& arch) {
  return llvm_tool("llvm-objdump", arch == "gfx950" ? 20 : 19);
}

Listing disassemble(std::string_view code, const std::string& arch) {
  const std::string tool = disassembler_for(arch);
  if (tool.empty()) throw Error("no llvm-objdump that knows " + arch + " is installed");
  const TemporaryFolder folder;
  const std::string object = folder.path() + "/kernel", output = folder.path() + "/listing";
  publish_file(object, code);
  run_tool({"sh", "-c", R"("$0" -D -j .rodata -j .text "$1" > "$2")", tool, object, output});

  Listing listing{.arch = arch, .metadata = read_code_object(code).at(0), .image = loaded_segments(code)};
  const std::string text = file_bytes(output);
  bool in_code = false;
  for (std::string_view line : split(text, '\n')) {
    const size_t comment = line.find("//");
    if (line.starts_with("Disassembly of section")) {
      in_code = line.ends_with(".text:");
    } else if (line.ends_with("<" + listing.metadata.name + ">:")) {
      listing.entry = number(line, 16);
    } else if (unwrap(line, ".amdhsa_", "")) {
      listing.descriptor.emplace(split(line, ' ').front(), number(split(line, ' ').back()));
    } else if (in_code && comment != std::string_view::npos) {
      listing.lines.push_back({static_cast<uint64_t>(number(line.substr(comment + 2), 16)),
                               std::string(trim(line.substr(0, comment)))});
    }
  }
  return listing;
}

}  // namespace gemmsmith::cdna
