// A shop's whole job on MovieLens: tune, check against "most popular", ship, and serve from pre-forked workers.
// docs/shop.md walks through it.
#include "handle.hpp"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

// Does a model of `train` foresee `test` better than the best sellers do, beyond chance?
static bool beats_popularity(const char *title, const Options &settings, const Urm &train, const Urm &test)
{
    const Slim model(recsys_slim_fit, train, settings);
    const Predictor ours(recsys_predictor_from_slim, model, train, options("backfill=true"));
    const Predictor popular(recsys_predictor_from_popularity, train, train, nullptr);
    const Evaluation result(recsys_evaluate, ours, test, nullptr, nullptr);
    const Evaluation baseline(recsys_evaluate, popular, test, nullptr, nullptr);
    double ndcg = 0, gain = 0, low = 0, high = 0;
    check(recsys_evaluation_metric(result, "ndcg@10", &ndcg));
    check(recsys_evaluation_compare(result, baseline, "ndcg@10", 0.95, &gain, &low, &high));
    std::cout << title << ": " << recsys_evaluation_count(result, RECSYS_COUNT_USERS) << " users, "
              << recsys_evaluation_count(result, RECSYS_COUNT_COLD_USERS) << " new; "
              << recsys_evaluation_count(result, RECSYS_COUNT_COLD_ITEMS) << " new items\n  NDCG@10 " << ndcg
              << " against popularity's " << ndcg - gain << ", a gain of " << low << " to " << high << '\n';
    return low > 0;
}

static void train_and_ship(const std::string &export_path, const std::string &shipped)
{
    const Urm ratings(recsys_urm_read, export_path.c_str(), nullptr);
    const Urm sales(recsys_urm_binarize, ratings, 0.0F);
    Urm past, future, earlier, latest;
    check(recsys_urm_split(sales, options("method=time fraction=0.2"), &past.pointer, &future.pointer));
    check(recsys_urm_split(past, options("method=last_k k=10"), &earlier.pointer, &latest.pointer));

    const Tuning tuning(recsys_slim_tune, earlier, nullptr, options("top_k=200"), options("trials=6 metric=ndcg@10"));
    const Options best(recsys_tuning_best_options, tuning);
    std::cout << "Tuned: " << recsys_tuning_trial_options(tuning, recsys_tuning_best_trial(tuning)) << '\n';
    beats_popularity("After a cut-off date", best, past, future); // mostly newcomers, who get the best sellers anyway
    if (!beats_popularity("Each customer's last ten", best, earlier, latest))
        throw std::runtime_error("the model does not clearly beat popularity, so nothing was shipped");

    check(recsys_options_set_number(best, "popularity_half_life", 365 * 86400.0)); // back-fill with what sells now
    check(recsys_slim_save(Slim(recsys_slim_fit, sales, best), (shipped + "/shop.model").c_str()));
    check(recsys_urm_save(sales, (shipped + "/shop.histories").c_str()));
}

// What the parent loads once, and its workers share.
struct Shop {
    Predictor predictor;
    Filter in_stock;
    std::map<std::string, Filter> categories;
    std::vector<std::string> titles;

    Shop(const std::string &catalogue_path, const std::string &shipped)
        : predictor(recsys_predictor_open, (shipped + "/shop.model").c_str(),
                    Urm(recsys_urm_load, (shipped + "/shop.histories").c_str(), options("mmap=true")),
                    options("mmap=true backfill=true")),
          in_stock(recsys_filter_create, recsys_predictor_n_items(predictor)),
          titles(recsys_predictor_n_items(predictor))
    {
        std::map<std::string, std::vector<int32_t>> members;
        std::ifstream catalogue(catalogue_path);
        if (!catalogue)
            throw std::runtime_error("cannot read " + catalogue_path);
        for (std::string line; std::getline(catalogue, line);) { // id,title,genre|genre
            const size_t first = line.find(','), last = line.rfind(',');
            const int32_t item = recsys_predictor_item_index(predictor, line.substr(0, first).c_str());
            if (item < 0)
                continue;
            const size_t quote = line[first + 1] == '"' ? 1 : 0;
            titles[item] = line.substr(first + 1 + quote, last - first - 1 - 2 * quote);
            std::istringstream genres(line.substr(last + 1, line.find('\r') - last - 1));
            for (std::string genre; std::getline(genres, genre, '|');)
                members[genre].push_back(item);
            if (item % 4 == 0) // MovieLens has no stock levels, so a quarter is said to be sold out
                check(recsys_filter_deny(in_stock, 1, &item));
        }
        for (const auto &[genre, items] : members) {
            const auto entry = categories.try_emplace(genre, recsys_filter_create, titles.size()).first;
            check(recsys_filter_allow(entry->second, items.size(), items.data()));
        }
    }
};

struct Request {
    const char *customer; // an id that is unknown stands for a guest
    std::vector<const char *> cart;
    const char *category;
};

static std::string answer(const Shop &shop, const Filter &rules, const Request &request)
{
    const int32_t user = recsys_predictor_user_index(shop.predictor, request.customer), size = request.cart.size();
    std::vector<int32_t> cart(size);
    check(recsys_predictor_item_indices(shop.predictor, size, request.cart.data(), cart.data()));
    check(recsys_filter_reset(rules));
    check(recsys_filter_intersect(rules, shop.in_stock));
    check(recsys_filter_intersect(rules, shop.categories.at(request.category)));

    int32_t items[3], count = 0, reason = 0, n_reasons = 0;
    float scores[3], contribution = 0, remainder = 0;
    check(recsys_recommend_with_events(shop.predictor, user, size, cart.data(), nullptr, 3, rules, items, scores,
                                       &count));
    std::string page = std::string("\n") + request.category + " for customer " + request.customer + '\n';
    for (int32_t k = 0; k < count; k++) {
        check(recsys_explain(shop.predictor, user, size, cart.data(), nullptr, items[k], 1, &reason, &contribution,
                             &n_reasons, &remainder));
        const bool is_filler = recsys_is_backfill(scores[k]) || n_reasons == 0;
        page +=
            "  " + shop.titles[items[k]] + (is_filler ? ": popular now" : ": because of " + shop.titles[reason]) + '\n';
    }
    return page;
}

// Each worker has its own copy of the predictor's scratch memory, and shares the mapped model.
static bool serve(const Shop &shop, const std::vector<Request> &requests)
{
    const Filter rules(recsys_filter_create, shop.titles.size());
    std::cout.flush();
    for (const Request &request : requests) {
        const pid_t worker = fork();
        if (worker < 0)
            throw std::runtime_error("cannot start a worker");
        if (worker == 0) // a real worker would go on taking requests
            return static_cast<bool>(std::cout << answer(shop, rules, request) << std::flush);
    }
    bool all_served = true;
    for (int status = 0; wait(&status) > 0;)
        all_served = all_served && status == 0;
    return all_served;
}

int main(int argc, char **argv)
try {
    if (argc != 3)
        throw std::runtime_error("usage: shop ML-LATEST-SMALL-FOLDER OUTPUT-FOLDER");
    const std::string data = argv[1], shipped = argv[2];
    std::filesystem::create_directories(shipped);
    std::cout.precision(3);
    train_and_ship(data + "/ratings.csv", shipped);
    const std::vector<Request> requests = {
        {"7", {"4993"}, "Fantasy"}, {"guest", {"1"}, "Animation"}, {"guest", {"a new product"}, "Documentary"}};
    return serve(Shop(data + "/movies.csv", shipped), requests) ? 0 : 1;
} catch (const std::exception &error) {
    std::cerr << "shop: " << error.what() << '\n';
    return 1;
}
