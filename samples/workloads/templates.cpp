// Template-heavy C++: slow to compile, and deeply inlined when it runs. Usage: templates [ROUNDS]
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <regex>
#include <sstream>
#include <unordered_map>
#include <vector>

namespace shop
{
struct Order {
    int id;
    std::string note;
};

template <typename Table> std::size_t count_notes(const std::vector<std::shared_ptr<Order>> &orders)
{
    Table table;
    std::function<void(const Order &)> add = [&](const Order &order) { table[order.note].push_back(order.id); };
    for (const auto &order : orders)
        add(*order);
    return table.size();
}

static std::size_t shuffle_orders()
{
    std::vector<std::shared_ptr<Order>> orders;
    for (int id = 0; id < 40000; id++) {
        std::ostringstream note;
        note << "item " << id * 7919 % 10007;
        orders.push_back(std::make_shared<Order>(Order{id, note.str()}));
    }
    std::stable_sort(orders.begin(), orders.end(), [](const auto &a, const auto &b) { return a->note < b->note; });
    const std::regex lucky("item [0-9]*7");
    auto matches = std::count_if(orders.begin(), orders.end(),
                                 [&](const auto &order) { return std::regex_match(order->note, lucky); });
    return matches + count_notes<std::map<std::string, std::vector<int>>>(orders) +
           count_notes<std::unordered_map<std::string, std::vector<int>>>(orders);
}
} // namespace shop

int main(int argc, char **argv)
{
    std::size_t sum = 0;
    for (int round = argc > 1 ? std::stoi(argv[1]) : 20; round > 0; round--)
        sum += shop::shuffle_orders();
    std::cout << sum << '\n';
}
